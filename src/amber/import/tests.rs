use std::path::Path;

use super::*;
use crate::pipeline::{Check, CompareOp, Comparison, Descriptor, Margin, Topology};

/// Every shader is an empty module, so that no compiler is needed.
fn convert(text: &str) -> std::result::Result<Workload, ScriptError> {
    let source = Source::from_bytes(Path::new("case.amber"), text.as_bytes())?;
    import_with(&source, |_| Ok(Module::empty()))
}

const DRAWING: &str = "SHADER vertex v PASSTHROUGH
BUFFER picture FORMAT R8G8B8A8_UNORM
PIPELINE graphics p
  ATTACH v
  BIND BUFFER picture AS color LOCATION 0
  FRAMEBUFFER_SIZE 8 4
END
";

fn floats(bytes: &[u8]) -> Vec<f32> {
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| f32::from_le_bytes(word)).collect()
}

#[test]
fn lays_out_types_as_amber_does() {
    let structs = "STRUCT inner\n vec3<float> a\n float b\nEND\n\
                   STRUCT outer\n float a\n inner b\n float c\n float d\nEND\n\
                   STRUCT spaced STRIDE 20\n uint8 a\n uint32 b OFFSET 8\nEND\n";
    for (data_type, stride, offsets) in [
        ("vec3<float>", 16, &[0, 4, 8][..]),
        ("float STD140", 4, &[0]),
        ("float[] STD140", 16, &[0]),
        ("mat2x2<float>", 16, &[0, 4, 8, 12]),
        ("mat2x2<float> STD140", 32, &[0, 4, 16, 20]),
        ("mat2x3<float16>", 16, &[0, 2, 4, 8, 10, 12]),
        ("B8G8R8_SRGB", 4, &[0, 1, 2]),
        ("A2B10G10R10_UNORM_PACK32", 4, &[0]),
        ("D32_SFLOAT_S8_UINT", 5, &[0, 4]),
        ("inner", 16, &[0, 4, 8, 12]),
        ("outer", 48, &[0, 16, 20, 24, 28, 32, 36]),
        ("spaced", 20, &[0, 8]),
    ] {
        let script = format!("{structs}BUFFER b DATA_TYPE {data_type} SIZE 2 FILL 0");
        let resource = &convert(&script).unwrap().resources[0];
        let found = Vec::from_iter(resource.layout.scalars.iter().map(|it| it.0));
        assert_eq!(
            (resource.bytes.len(), &found[..]),
            (2 * stride, offsets),
            "{data_type}"
        );
    }
}

#[test]
fn fills_buffers_as_amber_does() {
    let bytes = |rest: &str| {
        convert(&format!("BUFFER b DATA_TYPE {rest}"))
            .unwrap()
            .resources[0]
            .bytes
            .clone()
    };
    assert_eq!(bytes("int8 DATA -1 0x10 # c\n 258 END"), [255, 16, 2]);
    assert_eq!(bytes("uint8 SIZE 3 SERIES_FROM 1 INC_BY -1"), [1, 0, 255]);
    assert_eq!(floats(&bytes("float DATA 1 0x10 .5 END")), [1.0, 16.0, 0.5]);
    assert_eq!(
        floats(&bytes("float SIZE 2 SERIES_FROM 0.5 INC_BY 0.25")),
        [0.5, 0.75]
    );
    assert_eq!(floats(&bytes("vec2<float> SIZE 1 FILL 2.0")), [2.0, 2.0]);
    assert_eq!(floats(&bytes("float SIZE 1 FILL 2")), [0.0]);
    // The nearest half is 0x3c01.
    assert_eq!(bytes("float16 DATA 1.0009 END"), [0x00, 0x3c]);
}

#[test]
fn reads_the_files_beside_a_script() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    let mut picture = vec![];
    let mut writer = png::Encoder::new(&mut picture, 2, 1)
        .write_header()
        .unwrap();
    writer.write_image_data(&[7, 9]).unwrap();
    writer.finish().unwrap();
    write("grey.png", &picture);
    write("a.txt", b"\xEF\xBB\xBF1 2 # two\r\n3\r\n");
    write("a.bin", &[4, 5]);
    write(
        "case.amber",
        b"BUFFER t DATA_TYPE uint8 SIZE 3 FILE TEXT a.txt\nBUFFER b DATA_TYPE uint8 SIZE 2 FILE BINARY a.bin\n\
          BUFFER p FORMAT R8G8B8A8_UNORM FILE PNG grey.png\n",
    );
    let path = folder.path().join("case.amber");
    let workload = import(&Source::read(&path).unwrap()).unwrap();
    let expected = [&[1, 2, 3][..], &[4, 5], &[7, 7, 7, 255, 9, 9, 9, 255]];
    assert_eq!(workload.initial_contents(), expected);

    std::fs::remove_file(folder.path().join("a.bin")).unwrap();
    let message = Source::read(&path).unwrap_err().to_string();
    assert!(
        message.contains("case.amber:2:45: cannot read"),
        "{message}"
    );
}

#[test]
fn a_rectangle_is_a_strip_in_clip_coordinates() {
    let workload = convert(&format!("{DRAWING}RUN p DRAW_RECT POS 2 0 SIZE 4 2")).unwrap();
    let Command::Draw(draw) = &workload.commands[0] else {
        panic!("no draw");
    };
    assert_eq!(
        (draw.topology, draw.vertex_count),
        (Topology::TriangleStrip, 4)
    );
    let corners = floats(&workload[draw.attributes[0].resource].bytes);
    assert_eq!(corners, [-0.5, 0.0, -0.5, -1.0, 0.5, 0.0, 0.5, -1.0]);
    assert_eq!(workload.resources[0].bytes.len(), 8 * 4 * 4);
    assert!(workload.resources[0].is_result);
}

#[test]
fn a_clear_has_the_colour_that_was_set_before_it() {
    let script = format!("{DRAWING}REPEAT 3\nCLEAR p\nCLEAR_COLOR p 255 0 0 0\nEND");
    let workload = convert(&script).unwrap();
    let red = |step: &Command| match step {
        Command::Clear(clear) => clear.colour[0],
        _ => panic!("no clear"),
    };
    assert_eq!(Vec::from_iter(workload.steps().map(red)), [0.0, 1.0, 1.0]);
}

#[test]
fn a_derived_pipeline_changes_what_it_names() {
    let script = "SHADER vertex v PASSTHROUGH\nSHADER vertex w PASSTHROUGH
BUFFER a DATA_TYPE uint32 SIZE 256 FILL 0\nBUFFER d FORMAT D32_SFLOAT
PIPELINE graphics p
  ATTACH v SPECIALIZE 1 AS int32 -1
  BIND BUFFER a AS uniform DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER d AS depth_stencil
  DEPTH
    COMPARE_OP less
  END
END
DERIVE_PIPELINE q FROM p
  ATTACH w
  BIND BUFFER a AS storage_dynamic DESCRIPTOR_SET 0 BINDING 0 OFFSET 256 DESCRIPTOR_RANGE 4
  DEPTH TEST on END
END";
    let workload = convert(script).unwrap();
    let [parent, child] = &workload.pipelines[..] else {
        panic!("not two pipelines");
    };
    assert_eq!(parent.graphics().unwrap().depth.test, None);
    assert_eq!(child.graphics().unwrap().depth.test, Some(CompareOp::Less));
    assert_eq!((child.shaders.len(), &*child.shaders[0].name), (1, "w"));
    assert_eq!(child.shaders[0].specialisation[&1], u32::MAX);
    let descriptor = Descriptor::Buffer {
        resource: ResourceId(0),
        offset: 0,
        dynamic_offset: 256,
        range: Some(4),
    };
    assert_eq!(
        (child.bindings.len(), child.bindings[0].descriptors[0]),
        (1, descriptor)
    );
    assert_eq!(workload.resources[2].name, "framebuffer");
}

#[test]
fn expected_values_skip_padding() {
    let script = "BUFFER b DATA_TYPE vec3<float> SIZE 3 FILL 0.0\nEXPECT b IDX 16 TOLERANCE 5% 1 EQ 0 0 0 1.5";
    let workload = convert(script).unwrap();
    let Command::Expect(expectation) = &workload.commands[0] else {
        panic!("no expectation");
    };
    let Check::Values { comparison, values } = &expectation.check else {
        panic!("no values");
    };
    assert_eq!(*comparison, Comparison::Within(Margin::Percent(5.0)));
    assert_eq!(
        Vec::from_iter(values.iter().map(|it| it.offset)),
        [16, 20, 24, 32]
    );
}

#[test]
fn what_we_would_ignore_is_unsupported() {
    let changed_push_constants = "BUFFER a DATA_TYPE uint32 DATA 1 END\nBUFFER b DATA_TYPE uint32 DATA 2 END\n\
        DERIVE_PIPELINE q FROM p\nBIND BUFFER a AS push_constant\nEND\nCOPY b TO a\nRUN q DRAW_RECT POS 0 0 SIZE 1 1";
    for (rest, named) in [
        ("DEBUG p\nEND", "8:1: the command `DEBUG` is not supported"),
        (
            "DERIVE_PIPELINE q FROM p\n  CULL_MODE back\nEND",
            "`CULL_MODE` in a pipeline",
        ),
        (
            "DERIVE_PIPELINE q FROM p\n  DEPTH\n  FAST on\n  END\nEND",
            "10:3: `FAST` in DEPTH",
        ),
        ("CLEAR p TWICE", "`TWICE` in CLEAR"),
        ("REPEAT 2\nCLEAR p\nEND CLEAR p", "`CLEAR` in END"),
        (
            "SHADER compute k OPENCL-C\nkernel void f() {}\nEND",
            "OpenCL C",
        ),
        ("SHADER miss m GLSL\nvoid main() {}\nEND", "ray tracing"),
        (
            "BUFFER b DATA_TYPE vec4<double> SIZE 4000000000 FILL 0",
            "more than 1 GiB",
        ),
        (changed_push_constants, "changing `a`"),
    ] {
        let error = convert(&format!("{DRAWING}{rest}")).err().expect(rest);
        assert!(
            error.is_unsupported() && error.to_string().contains(named),
            "{error}"
        );
    }
    let error = convert("[test]\nclear\n").err().unwrap();
    assert!(error.is_unsupported() && error.to_string().contains("VkScript"));
}

#[test]
fn mistakes_are_named_with_their_place() {
    for (rest, message) in [
        (
            "CLEAR q",
            "8:7: no pipeline named `q` comes before this line",
        ),
        (
            "CLEAR_COLOR p 0 256 0 0",
            "8:17: expected a whole number from 0 to 255, found `256`",
        ),
        (
            "RUN p DRAW_RECT POS 0 0",
            "8:24: expected SIZE before the end of the line",
        ),
        (
            "RUN p DRAW_ARRAY AS POINT_LIST",
            "8:1: the pipeline has no VERTEX_DATA",
        ),
        (
            "BUFFER b DATA_TYPE int8 DATA\n 1 1.5\nEND",
            "9:4: expected a whole number",
        ),
        (
            "BUFFER b DATA_TYPE vec2<int8> DATA 1 END",
            "8:1: it has 1 values, but each element needs 2",
        ),
        (
            "BUFFER picture FORMAT R8_UNORM",
            "8:1: the name `picture` is already taken",
        ),
        (
            "PIPELINE compute c\nEND",
            "8:1: this pipeline has no compute shader",
        ),
    ] {
        let error = convert(&format!("{DRAWING}{rest}")).err().expect(rest);
        assert_eq!(error.to_string(), format!("case.amber:{message}"));
        assert!(!error.is_unsupported());
    }
}

#[test]
#[ignore = "needs ../shared, glslangValidator and spirv-tools"]
fn converts_the_shared_scripts() {
    let files = walkdir::WalkDir::new("../shared/amber").into_iter();
    let paths = files.map(|entry| entry.unwrap().into_path());
    let errors = paths
        .filter(|path| Source::is_script(path))
        .filter_map(|path| {
            let error = Source::read(&path).and_then(|it| import(&it)).err()?;
            (!matches!(error.problem, crate::amber::error::Problem::VkScript))
                .then(|| error.to_string())
        });
    assert_eq!(Vec::from_iter(errors), [""; 0]);
}
