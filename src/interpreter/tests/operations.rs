//! Each operation at its edges. A line is an instruction and what it must give: exact numbers, a
//! rule, or `~` and the true results, which must lie in a range no wider than a stated error.

use super::*;

/// Runs instructions, separated by `;`, of which the last has no result id. GLSL.std.450's go by
/// their names.
fn evaluate(instructions: &str, decoration: &str) -> String {
    let glsl = Regex::new(r"^(%\w+ = )([A-NP-Z]\w+) (%\w+)").unwrap();
    let mut lines = Vec::from_iter(instructions.split(';').map(|it| it.trim().to_owned()));
    let last = lines.pop().unwrap();
    let mut ty = last.split(' ').nth(1).unwrap();
    lines.push(format!("%result = {last}"));
    let mut stored = "%result";
    if ty == "%bool" {
        lines.push("%number = OpSelect %uint %result %uint(1) %uint(0)".into());
        (ty, stored) = ("%uint", "%number");
    }
    let lines = lines
        .iter()
        .map(|it| glsl.replace(it, "${1}OpExtInst $3 %glsl $2"));
    let matrix = "OpMemberDecorate %block 0 MatrixStride 16\nOpMemberDecorate %block 0 ColMajor";
    verdict(&workload(module(&format!(
        r#"OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        {}
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        {decoration}
        ---
        %uints = OpTypeStruct %uint %uint
        %ints = OpTypeStruct %int %int
        %floats = OpTypeStruct %float %float
        %float_int = OpTypeStruct %float %int
        %undef = OpUndef %int
        %block = OpTypeStruct {ty}
        %stored_block = OpTypePointer StorageBuffer %block
        %stored = OpTypePointer StorageBuffer {ty}
        %buffer = OpVariable %stored_block StorageBuffer
        ---
        {}
        %out = OpAccessChain %stored %buffer %int(0)
        OpStore %out {stored}"#,
        if ty.starts_with("%mat") { matrix } else { "" },
        Vec::from_iter(lines).join("\n"),
    ))))
}

/// `expected` is numbers, `within` and the most that a range may reach from its number.
fn is_about(got: &str, expected: &str) -> bool {
    let (numbers, error) = expected.split_once(" within ").unwrap();
    let error: f64 = error.parse().unwrap();
    let holds = |(range, number): (&str, &str)| {
        let (low, high) = range.split_once("..")?;
        let [low, high] = [low, high].map(|it| it.parse::<f32>().map(f64::from).ok());
        let (low, high, number) = (low?, high?, number.parse::<f64>().unwrap());
        (low <= number && number <= high && number - low <= error && high - number <= error)
            .then_some(())
    };
    let mut pairs = got.split(' ').zip(numbers.split(' '));
    got.split(' ').count() == numbers.split(' ').count() && pairs.all(|it| holds(it).is_some())
}

fn check_decorated(decoration: &str, table: &str) {
    let mut failures = vec![];
    for line in table.lines().map(str::trim).filter(|it| !it.is_empty()) {
        let (instructions, expected) = line.split_once(" => ").unwrap();
        let got = evaluate(instructions, decoration);
        if !expected
            .strip_prefix("~ ")
            .map_or(got == expected, |it| is_about(&got, it))
        {
            failures.push(format!("{line}, but got {got}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn check(table: &str) {
    check_decorated("", table);
}

#[test]
fn integers_wrap() {
    check("
        OpIAdd %int %int(2147483647) %int(1) => -2147483648
        OpISub %uint %uint(0) %uint(1) => 4294967295
        OpIMul %byte %byte(100) %byte(3) => 44
        OpIMul %long %long(4294967296) %long(4294967297) => 4294967296
        OpSNegate %int %int(-2147483648) => -2147483648
        OpIAdd %ivec2 %ivec2(1,2) %ivec2(10,20) => 11 22
        SAbs %int %int(-2147483648) => -2147483648
        SSign %ivec2 %ivec2(-7,0) => -1 0
        OpSConvert %long %byte(-1) => -1
        OpUConvert %uint %byte(-1) => 255
        OpUConvert %ushort %uint(65537) => 1
        %r = OpIAddCarry %uints %uint(4294967295) %uint(2); OpCompositeExtract %uint %r 1 => 1
        %r = OpISubBorrow %uints %uint(1) %uint(1); OpCompositeExtract %uint %r 1 => 0
        %r = OpUMulExtended %uints %uint(4294967295) %uint(4294967295); OpCompositeExtract %uint %r 1 => 4294967294
        %r = OpSMulExtended %ints %int(-1) %int(2); OpCompositeExtract %int %r 1 => -1
    ");
    check_decorated(
        "OpDecorate %result NoSignedWrap",
        "
        OpIAdd %int %int(2147483647) %int(1) => ForbiddenWrap
        OpIAdd %int %int(-1) %int(1) => 0
        OpShiftLeftLogical %int %int(1) %int(31) => ForbiddenWrap
    ",
    );
    check_decorated(
        "OpDecorate %result NoUnsignedWrap",
        "
        OpISub %uint %uint(0) %uint(1) => ForbiddenWrap
        OpIMul %uint %uint(65535) %uint(65537) => 4294967295
    ",
    );
}

#[test]
fn division() {
    check(
        "
        OpSDiv %int %int(-7) %int(2) => -3
        OpUDiv %uint %uint(4294967295) %uint(2) => 2147483647
        OpSDiv %int %int(1) %int(0) => fault: DivisionByZero
        OpUMod %uint %uint(1) %uint(0) => fault: DivisionByZero
        OpSRem %int %int(1) %int(0) => fault: DivisionByZero
        OpSDiv %int %undef %int(0) => fault: DivisionByZero
        OpSDiv %int %int(1) %undef => fault: UndefinedDivisor
        OpSDiv %int %undef %int(2) => Undef
        OpSDiv %int %undef %int(-1) => fault: DivisionOverflow
        OpSDiv %int %int(-2147483648) %int(-1) => fault: DivisionOverflow
        OpSDiv %byte %byte(-128) %byte(-1) => fault: DivisionOverflow
        OpSMod %int %int(7) %int(3) => 1
        OpSMod %int %int(-7) %int(3) => NegativeRemainder
        OpSRem %int %int(7) %int(-3) => NegativeRemainder
    ",
    );
}

#[test]
fn bits() {
    check("
        OpShiftLeftLogical %uint %uint(1) %uint(31) => 2147483648
        OpShiftLeftLogical %uint %uint(1) %uint(32) => WideShift
        OpShiftLeftLogical %long %long(1) %uint(32) => 4294967296
        OpShiftRightLogical %byte %byte(-1) %uint(8) => WideShift
        OpShiftRightLogical %int %int(-1) %int(-1) => WideShift
        OpShiftRightLogical %int %int(-8) %int(28) => 15
        OpShiftRightArithmetic %int %int(-8) %int(31) => -1
        OpNot %ushort %ushort(1) => 65534
        OpBitReverse %uint %uint(1) => 2147483648
        OpBitCount %int %int(-1) => 32
        OpBitFieldUExtract %uint %uint(4294967295) %int(0) %int(32) => 4294967295
        OpBitFieldUExtract %uint %uint(255) %int(32) %int(0) => 0
        OpBitFieldSExtract %ivec2 %ivec2(240,112) %int(4) %int(4) => -1 7
        OpBitFieldSExtract %int %int(1) %int(30) %int(3) => WideBitField
        OpBitFieldInsert %uint %uint(65535) %uint(256) %int(4) %int(8) => 61455
        OpBitFieldInsert %uint %uint(1) %uint(1) %int(-1) %int(2) => WideBitField
        FindILsb %ivec2 %ivec2(0,12) => -1 2
        FindUMsb %ivec2 %ivec2(0,-1) => -1 31
        FindSMsb %ivec2 %ivec2(-1,-5) => -1 2
        OpBitwiseAnd %int %undef %int(0) => Undef
        OpBitcast %uint %float(1) => 1065353216
        OpBitcast %uvec2 %long(4294967298) => 2 1
        OpBitcast %long %uvec2(2,1) => 4294967298
        %r = OpFDiv %float %float(1) %float(3); OpBitcast %uint %r => InexactBits
        %r = OpFSub %float %float(1) %float(1); OpBitcast %uint %r => InexactBits
        %r = OpFDiv %float %float(1) %float(3); %i = OpBitcast %uint %r; OpBitcast %float %i => ~ 0.33333333333 within 2e-7
    ");
}

#[test]
fn comparisons_and_choices() {
    check("
        OpSLessThan %bool %int(-1) %int(0) => 1
        OpULessThan %bool %int(-1) %int(0) => 0
        OpSGreaterThanEqual %bool %byte(-128) %byte(127) => 0
        OpFOrdEqual %bool %float(-0) %float(0) => 1
        OpFUnordLessThanEqual %bool %float(1) %float(1) => 1
        OpFOrdGreaterThan %bool %float(1e-40) %float(0) => CloseComparison
        OpFOrdNotEqual %bool %float(NaN) %float(0) => NotFinite
        OpIsInf %bool %float(1) => 0
        OpIsNan %bool %float(NaN) => NotFinite
        %r = OpFDiv %float %float(6) %float(3); OpFOrdLessThan %bool %r %float(2) => CloseComparison
        %r = OpFDiv %float %float(6) %float(3); OpFOrdLessThan %bool %r %float(2.001) => 1
        %r = OpIEqual %bvec2 %ivec2(1,2) %ivec2(1,3); OpAny %bool %r => 1
        %r = OpIEqual %bvec2 %ivec2(1,2) %ivec2(1,3); OpAll %bool %r => 0
        %r = OpIEqual %bvec2 %ivec2(1,2) %ivec2(1,3); OpSelect %ivec2 %r %ivec2(4,5) %ivec2(6,7) => 4 7
        OpSelect %int %true %int(1) %undef => 1
        %c = OpIEqual %bool %undef %int(0); OpSelect %int %c %int(1) %int(1) => Undef
        %c = OpFOrdEqual %bool %float(1e-40) %float(0); OpSelect %int %c %int(1) %int(1) => 1
        %c = OpFOrdEqual %bool %float(1e-40) %float(0); OpSelect %float %c %float(1) %float(2) => CloseComparison
        SClamp %int %int(-5) %int(-1) %int(1) => -1
        SClamp %int %int(0) %int(1) %int(-1) => CrossedBounds
        UMin %int %int(-1) %int(1) => 1
        SMax %int %int(-1) %int(1) => 1
    ");
}

#[test]
fn composites() {
    check(
        "
        OpVectorShuffle %vec3 %vec2(1,2) %vec2(3,4) 3 0 2 => 4.0 1.0 3.0
        OpVectorShuffle %vec2 %vec2(1,2) %vec2(3,4) 0 4294967295 => Undef
        %v = OpCompositeConstruct %ivec2 %undef %int(2); OpCompositeExtract %int %v 1 => 2
        OpCompositeInsert %mat2 %float(9) %mat2(1,2,3,4) 1 0 => 1.0 2.0 9.0 4.0
        OpVectorExtractDynamic %float %vec3(1,2,3) %int(1) => 2.0
        OpVectorExtractDynamic %float %vec3(1,2,3) %int(3) => fault: IndexOutOfBounds
        OpVectorInsertDynamic %vec2 %vec2(1,2) %float(5) %byte(1) => 1.0 5.0
        OpVectorInsertDynamic %vec2 %vec2(1,2) %float(5) %undef => fault: UndefinedAddress
        OpTranspose %mat2 %mat2(1,2,3,4) => 1.0 3.0 2.0 4.0
        OpMatrixTimesVector %vec2 %mat2(1,2,3,4) %vec2(1,10) => 31.0 42.0
        OpVectorTimesMatrix %vec2 %vec2(1,10) %mat2(1,2,3,4) => 21.0 43.0
        OpMatrixTimesMatrix %mat2 %mat2(1,2,3,4) %mat2(1,10,0,1) => 31.0 42.0 3.0 4.0
        OpOuterProduct %mat2 %vec2(1,2) %vec2(3,5) => 3.0 6.0 5.0 10.0
        OpMatrixTimesScalar %mat2 %mat2(1,2,3,4) %float(2) => 2.0 4.0 6.0 8.0
        OpDot %float %vec3(1,2,3) %vec3(4,5,6) => 32.0
    ",
    );
}

#[test]
fn float_arithmetic() {
    check(
        "
        OpFAdd %float %float(0.5) %float(0.25) => 0.75
        OpFAdd %float %float(16777216) %float(1) => 16777216.0..16777218.0
        OpFAdd %float %float(1) %float(1e-30) => 1.0..1.0000001
        OpFAdd %double %double(16777216) %double(1) => 16777217.0
        OpFAdd %half %half(!0x6800) %half(!0x3c00) => 2048.0..2050.0
        OpFAdd %half %half(!0x7bff) %half(!0x7bff) => Overflow
        OpFAdd %float %float(inf) %float(1) => NotFinite
        OpFMul %float %float(1e30) %float(1e30) => Overflow
        OpFMul %float %float(1e-40) %float(1e30) => ~ 5e-11 within 6e-11
        OpFMul %float %float(0.1) %float(3) => ~ 0.30000000447 within 1e-7
        OpFNegate %float %float(2) => -2.0
        OpFDiv %float %float(3) %float(8) => 0.375
        OpFDiv %float %float(6) %float(3) => ~ 2 within 8e-7
        OpFDiv %half %half(!0x0030) %half(!0x4200) => 0.0..1.1324883e-6
        OpFDiv %float %float(1) %float(0) => FloatDivisionByZero
        OpFDiv %float %float(1) %float(1e-40) => MaybeOutsideDomain
        OpFDiv %float %float(1) %float(1e38) => NoPrecision
        OpFMod %float %float(-1) %float(4) => 3.0
        OpFRem %float %float(-1) %float(4) => -1.0
        OpFMod %float %float(3) %float(3) => CloseRounding
        OpFMod %float %float(3) %float(0) => FloatDivisionByZero
        Fma %float %float(2) %float(3) %float(1) => 7.0
        OpCopyObject %float %float(inf) => inf
    ",
    );
}

#[test]
fn sums_may_be_reordered() {
    let sum = "%v = OpVariable %local_float Function %float(1e8); %b = OpLoad %float %v; \
        %a = OpFSub %float %b %b; OpFAdd %float %a %float(1)";
    check(&format!("{sum} => WideRange"));
    check_decorated("OpDecorate %result NoContraction", &format!("{sum} => 1.0"));
    check(
        "
        OpDot %float %vec3(1e8,-1e8,1) %vec3(1,1,1) => WideRange
    ",
    );
}

#[test]
fn a_factor_may_be_taken_out_or_multiplied_in() {
    let x = "%v = OpVariable %local_float Function %float(3); %x = OpLoad %float %v";
    let difference = format!("{x}; %d = OpFSub %float %x %float(3)");
    let products =
        format!("{x}; %a = OpFMul %float %x %float(4194304); %b = OpFMul %float %x %float(0.125)");
    check(&format!(
        "{difference}; OpFMul %float %float(0.1) %d => ~ 0 within 2e-7
        {difference}; OpFDiv %float %d %float(7) => ~ 0 within 4e-7
        {difference}; OpFMul %float %d %float(5) => 0.0
        {products}; OpFAdd %float %a %b => 12582910.0..12582915.0"
    ));
    check_decorated(
        "OpDecorate %result NoContraction",
        &format!(
            "{difference}; OpFMul %float %d %float(0.1) => 0.0
        {products}; OpFAdd %float %a %b => 12582912.0..12582913.0"
        ),
    );
}

#[test]
fn relaxed_precision() {
    check_decorated(
        "OpDecorate %result RelaxedPrecision",
        "
        OpFAdd %float %float(0.5) %float(0.25) => 0.75
        OpFAdd %float %float(2048) %float(1) => 2048.0..2050.0
        OpFSub %float %float(1.0001) %float(1) => ~ 0.0001 within 1e-3
        OpFMul %float %float(200) %float(200) => BeyondRelaxed
        OpIAdd %int %int(32766) %int(1) => 32767
        OpIAdd %int %int(32767) %int(1) => BeyondRelaxed
        OpIAdd %uint %uint(32767) %uint(1) => 32768
    ",
    );
}

#[test]
fn conversions() {
    check(
        "
        OpConvertFToS %ivec2 %vec2(-1.9,1.9) => -1 1
        OpConvertFToS %int %float(-2147483648) => -2147483648
        OpConvertFToS %int %float(2147483648) => Overflow
        OpConvertFToU %uint %float(-0.5) => 0
        OpConvertFToU %uint %float(-1) => Overflow
        OpConvertFToU %ushort %float(65535.5) => 65535
        %r = OpFDiv %float %float(6) %float(3); OpConvertFToS %int %r => CloseRounding
        OpConvertSToF %float %int(-3) => -3.0
        OpConvertUToF %float %uint(16777217) => 16777216.0..16777218.0
        OpConvertSToF %double %long(16777217) => 16777217.0
        OpConvertUToF %half %uint(70000) => Overflow
        OpFConvert %half %float(2049) => 2048.0..2050.0
        OpFConvert %float %double(0.1) => ~ 0.1 within 1e-8
        OpQuantizeToF16 %float %float(1e-6) => ~ 0 within 2e-6
        OpQuantizeToF16 %float %float(1.5) => 1.5
    ",
    );
}

#[test]
fn rounding_and_ranges() {
    check("
        Floor %vec2 %vec2(-0.5,2) => -1.0 2.0
        Ceil %float %float(1.25) => 2.0
        Trunc %float %float(-1.75) => -1.0
        Round %float %float(2.5) => CloseRounding
        Round %float %float(2.75) => 3.0
        RoundEven %vec2 %vec2(2.5,3.5) => 2.0 4.0
        Fract %float %float(-0.25) => 0.75
        Floor %float %float(-1e-40) => CloseRounding
        FSign %vec3 %vec3(-2,0,3) => -1.0 0.0 1.0
        FAbs %float %float(-2) => 2.0
        FMin %float %float(1) %float(2) => 1.0
        NMax %float %float(NaN) %float(2) => NotFinite
        FClamp %float %float(3) %float(1) %float(1) => 1.0
        FClamp %float %float(3) %float(2) %float(1) => CrossedBounds
        FMix %float %float(2) %float(4) %float(0.25) => 2.5
        FMix %float %float(1e8) %float(1) %float(1) => WideRange
        Step %vec2 %vec2(1,1) %vec2(1,0.5) => 1.0 0.0
        SmoothStep %vec2 %vec2(0,0) %vec2(1,1) %vec2(-1,2) => 0.0 1.0
        SmoothStep %float %float(0) %float(2) %float(1) => ~ 0.5 within 1e-6
        SmoothStep %float %float(1) %float(1) %float(1) => CrossedBounds
        %r = ModfStruct %floats %float(-2.25); OpCompositeExtract %float %r 0 => -0.25
        %v = OpVariable %local_float Function; %r = Modf %float %float(-2.25) %v; OpLoad %float %v => -2.0
        %r = FrexpStruct %float_int %float(-8); OpCompositeExtract %float %r 0 => -0.5
        %r = FrexpStruct %float_int %float(-8); OpCompositeExtract %int %r 1 => 4
        %r = FrexpStruct %float_int %float(0); OpCompositeExtract %int %r 1 => 0
        Ldexp %float %float(3) %int(-2) => 0.75
        Ldexp %float %float(0.25) %int(128) => 8.507059e37
        Ldexp %float %float(0) %int(129) => OutsideDomain
        Ldexp %float %float(2) %int(127) => Overflow
    ");
}

#[test]
fn exponentials() {
    check(
        "
        Pow %float %float(2) %float(3) => ~ 8 within 3e-5
        Pow %float %float(-2) %float(2) => NegativeBase
        Pow %float %float(0) %float(0) => ZeroBase
        Pow %float %float(0) %float(2) => 0.0
        Exp %float %float(1) => ~ 2.718281828 within 2e-6
        Exp2 %float %float(200) => Overflow
        Exp %float %float(-1e9) => ~ 0 within 1e-37
        Log %float %float(1) => ~ 0 within 5e-7
        Log2 %float %float(1024) => ~ 10 within 5e-6
        Log %float %float(0) => NonPositiveOperand
        Sqrt %float %float(4) => ~ 2 within 2e-6
        Sqrt %float %float(0) => 0.0
        Sqrt %float %float(-1) => NegativeOperand
        InverseSqrt %float %float(4) => ~ 0.5 within 2e-7
        InverseSqrt %float %float(0) => NonPositiveOperand
    ",
    );
}

#[test]
fn trigonometry() {
    check(
        "
        Sin %float %float(0) => -0.00048828125..0.00048828125
        Cos %float %float(3) => ~ -0.9899925 within 5e-4
        Sin %float %float(6) => ~ -0.2794155 within 1e-3
        Sin %float %float(100) => NoPrecision
        Tan %float %float(1) => ~ 1.5574077 within 3e-3
        Tan %float %float(1.5707964) => NoPrecision
        Asin %vec2 %vec2(1,-0.5) => ~ 1.5707963 -0.5235988 within 1e-3
        Acos %vec2 %vec2(-1,0.5) => ~ 3.14159265 1.0471976 within 2e-3
        Asin %float %float(1.5) => OutsideDomain
        Atan %float %float(1) => ~ 0.7853982 within 4e-4
        Atan2 %float %float(-1) %float(-1) => ~ -2.3561945 within 2e-3
        Atan2 %float %float(0) %float(0) => OutsideDomain
        Atan2 %float %float(0) %float(-1) => CloseRounding
        Sinh %float %float(1) => ~ 1.17520119 within 2e-6
        Cosh %float %float(1) => ~ 1.54308063 within 2e-6
        Tanh %float %float(1) => ~ 0.76159416 within 3e-6
        Tanh %float %float(100) => NoPrecision
        Asinh %float %float(1) => ~ 0.88137359 within 2e-6
        Acosh %float %float(2) => ~ 1.3169579 within 2e-6
        Acosh %float %float(0.5) => OutsideDomain
        Atanh %float %float(0.5) => ~ 0.54930614 within 1e-6
        Atanh %float %float(1) => OutsideDomain
        Radians %float %float(180) => ~ 3.14159265 within 2e-6
        Degrees %float %float(1) => ~ 57.29577951 within 1e-5
    ",
    );
}

#[test]
fn geometry() {
    check(
        "
        Length %float %vec2(3,4) => ~ 5 within 4e-6
        Distance %float %vec2(4,5) %vec2(1,1) => ~ 5 within 4e-6
        Normalize %vec2 %vec2(3,4) => ~ 0.6 0.8 within 1e-6
        Normalize %vec2 %vec2(0,0) => NonPositiveOperand
        Cross %vec3 %vec3(1,2,3) %vec3(4,5,7) => -1.0 5.0 -3.0
        FaceForward %vec2 %vec2(1,2) %vec2(1,0) %vec2(1,0) => -1.0 -2.0
        Reflect %vec2 %vec2(1,-1) %vec2(0,1) => 1.0 1.0
        Refract %vec2 %vec2(1,0) %vec2(0,1) %float(2) => 0.0 0.0
        Refract %vec2 %vec2(0.6,-0.8) %vec2(0,1) %float(0.9) => ~ 0.54000002 -0.84166504 within 2e-6
        Determinant %float %mat3(2,0,1,1,3,2,1,1,4) => 18.0
        MatrixInverse %mat2 %mat2(1,2,3,4) => -2.0 1.0 1.5 -0.5
        MatrixInverse %mat2 %mat2(1,2,2,4) => FloatDivisionByZero
    ",
    );
}

#[test]
fn packing() {
    check(
        "
        PackUnorm4x8 %uint %vec4(0,1,2,0.2) => 872414976
        PackUnorm4x8 %uint %vec4(0.5,0,0,0) => CloseRounding
        PackSnorm4x8 %uint %vec4(-2,1,0,0) => 32641
        PackSnorm2x16 %uint %vec2(-1,0.25) => 536903681
        PackUnorm2x16 %uint %vec2(1,0) => 65535
        PackHalf2x16 %uint %vec2(1,-2) => 3221240832
        PackHalf2x16 %uint %vec2(0.1,1) => InexactBits
        UnpackHalf2x16 %vec2 %uint(3221240832) => 1.0 -2.0
        UnpackUnorm2x16 %vec2 %uint(2147549183) => ~ 1 0.50000763 within 5e-7
        UnpackSnorm4x8 %vec4 %uint(128) => -1.0 0.0 0.0 0.0
        PackDouble2x32 %double %uvec2(0,1072693248) => 1.0
        UnpackDouble2x32 %uvec2 %double(1) => 0 1072693248
    ",
    );
}
