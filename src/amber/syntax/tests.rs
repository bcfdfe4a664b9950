use proptest::prelude::*;

use super::*;
use crate::fuzzing::check_script;

fn parse(text: &str) -> Script {
    let script = Script::parse(text.as_bytes()).unwrap();
    assert_eq!(script.to_bytes(), text.as_bytes());
    script
}

/// The keywords, with each body in brackets.
fn outline(nodes: &[Node]) -> String {
    let commands = nodes.iter().filter(|node| !node.keyword().is_empty());
    let describe = |node: &Node| match node.end {
        Some(_) => format!("{}[{}]", node.keyword(), outline(&node.body)),
        None => node.keyword().to_owned(),
    };
    Vec::from_iter(commands.map(describe)).join(" ")
}

const SCRIPT: &str = r#"#!amber
SHADER vertex v PASSTHROUGH
SHADER fragment f GLSL # a comment
#version 450
// BLEND is "not the END of it
void main() {}
END # of the shader
BUFFER one DATA_TYPE float DATA 1.0 END
BUFFER two DATA_TYPE float \
    DATA
  1.0 # one
  2.0 END
PIPELINE graphics p
  ATTACH v
  DEPTH
    TEST on
  END
END
REPEAT 2
  RUN p DRAW_RECT POS 0 0 SIZE 1 1
END
EXPECT one IDX 0 TOLERANCE 1% EQ 1.0"#;

#[test]
fn finds_the_blocks() {
    let script = parse(SCRIPT);
    assert_eq!(
        outline(&script.nodes),
        "SHADER SHADER[] BUFFER BUFFER[1.0] PIPELINE[ATTACH DEPTH[TEST]] REPEAT[RUN] EXPECT"
    );
    assert_eq!(
        script.nodes[2].text(),
        "#version 450\n// BLEND is \"not the END of it\nvoid main() {}\n"
    );
    let expect = &script.nodes[7].head;
    assert_eq!([expect.word(5), expect.word(6)], ["1", "%"]);
    assert_eq!(expect.position().line, 22);
}

#[test]
fn reads_a_file_however_it_was_saved() {
    let words = |script: &Script| -> Vec<(String, u32)> {
        let tokens = script.nodes.iter().flat_map(Node::tokens);
        (tokens.map(|it| (it.text.clone(), it.position.line))).collect()
    };
    let clean = parse(SCRIPT);
    for saved in [
        SCRIPT.replace('\n', "\r\n"),
        SCRIPT.replace('\n', "\r"),
        SCRIPT.replace(' ', "\t"),
        SCRIPT.replace('\n', " \n"),
        format!("\u{feff}{SCRIPT}"),
    ] {
        let script = parse(&saved);
        assert_eq!(words(&script), words(&clean), "{saved:?}");
        assert_eq!(script.nodes[2].text().lines().count(), 3);
    }
}

#[test]
fn keeps_bytes_that_are_not_utf8() {
    let bytes = b"#!amber\n# \xA9 2020\nCLEAR p\n";
    assert_eq!(Script::parse(bytes).unwrap().to_bytes(), bytes);
}

#[test]
fn text_may_end_in_the_middle_of_a_line() {
    let script = parse("SHADER compute c GLSL\nvoid main() {} END\nRUN p 1 1 1\n");
    assert_eq!(script.nodes[0].text(), "void main() {} ");
    assert_eq!(script.nodes[1].head.position().line, 3);
}

#[test]
fn keeps_commands_that_it_does_not_know() {
    let script = parse(
        "NEW_LINE 1\nPIPELINE compute p\n  NEW_STATE on\n  NEW_BLOCK\n    A 1\n  END\n  NEW_STATE off\nEND\n\
         NEW_LINE 2\nRUN p 1 1 1\nDEBUG p\n  THREAD 0\n    STEP\n  END\nEND\nNEW_LINE 3\n",
    );
    assert_eq!(
        outline(&script.nodes),
        "NEW_LINE PIPELINE[NEW_STATE NEW_BLOCK[A] NEW_STATE] NEW_LINE RUN DEBUG[THREAD STEP END] NEW_LINE"
    );
}

#[test]
fn follows_the_blocks_of_ray_tracing() {
    let script = parse(
        "ACCELERATION_STRUCTURE TOP_LEVEL t\nBOTTOM_LEVEL_INSTANCE b\nFLAGS FORCE_OPAQUE\nFLAGS\n1\nEND\n\
         TRANSFORM\n1 0 0\nEND\nEND\nBOTTOM_LEVEL_INSTANCE b END\nEND\n",
    );
    assert_eq!(
        outline(&script.nodes),
        "ACCELERATION_STRUCTURE[BOTTOM_LEVEL_INSTANCE[FLAGS FLAGS[1] TRANSFORM[1]] BOTTOM_LEVEL_INSTANCE]"
    );
}

#[test]
fn tells_vkscript_apart() {
    let script = parse("# A test\n\n[compute shader]\nvoid main() { \"\n[test]\n");
    assert_eq!(script.dialect, Dialect::VkScript);
    assert_eq!(parse("# A test\nCLEAR p\n").dialect, Dialect::AmberScript);
}

#[test]
fn errors_give_the_line_and_column() {
    for (text, message) in [
        (
            "\n  PIPELINE compute p\n",
            "line 2, column 3: this PIPELINE has no END",
        ),
        (
            "SHADER compute c GLSL\nBLEND\n",
            "line 1, column 1: this SHADER has no END",
        ),
        (
            "CLEAR p\r\n\tEND\r\n",
            "line 2, column 2: this END closes no block",
        ),
        (
            "SET \\\n é \"a\n",
            "line 2, column 4: this string has no closing quote",
        ),
    ] {
        let error = Script::parse(text.as_bytes()).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
}

#[test]
fn an_edit_leaves_the_rest_of_a_line() {
    let line = Line::new("  RUN  p 8 8 1 # why");
    assert_eq!(line.splice(2..4, "1 1").bytes(), b"  RUN  p 1 1 1 # why\n");
    assert_eq!(line.splice(1..2, "").bytes(), b"  RUN 8 8 1 # why\n");
    assert_eq!(line.tidied(0).bytes(), b"RUN p 8 8 1\n");
}

/// Pieces that are likely to meet in ways that matter to the reader.
fn pieces() -> impl Strategy<Value = Vec<u8>> {
    let known = "SHADER compute c GLSL\n|PIPELINE compute p\n|BUFFER b DATA_TYPE float DATA |REPEAT 2\n|DEPTH\n|\
                 END\n|END\n|END|NEW|FILE|RUN p 1 1 1\n|\n|\r\n|\r| |\t|\\|\\\n|#|\"|1.5|%|(|\u{feff}|[|é";
    let piece = prop_oneof![
        9 => prop::sample::select(Vec::from_iter(known.split('|').map(Vec::from))),
        1 => any::<[u8; 1]>().prop_map(Vec::from),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn whatever_parses_prints_back(bytes in pieces()) {
        check_script(&bytes);
    }

    #[test]
    fn a_damaged_script_prints_back(at in 0..SCRIPT.len(), cut in 0..12usize, extra in pieces()) {
        let (before, after) = SCRIPT.as_bytes().split_at(at);
        check_script(&[before, &extra[..extra.len().min(6)], &after[cut.min(after.len())..]].concat());
    }

    #[test]
    fn quoted_text_is_one_token(text in "[a-c1 \"#\\\\%,\n\t]{0,6}") {
        let line = Line::new(&format!("FILE {}", quote(&text)));
        prop_assert_eq!(Vec::from_iter(line.words()), ["FILE", &text]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_scripts_print_back() {
    let files = walkdir::WalkDir::new("../shared/amber").into_iter();
    let paths = files.map(|entry| entry.unwrap().into_path());
    let mut count = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "amber")) {
        let bytes = std::fs::read(&path).unwrap();
        let script = Script::parse(&bytes).unwrap_or_else(|it| panic!("{}", it.in_file(&path)));
        assert!(script.to_bytes() == bytes, "{}", path.display());
        count += 1;
    }
    assert!(count >= 148, "found only {count} scripts");
}
