//! Expected values and messages are those of `java` 17, apart from Fathom's own flags.

use std::io;
use std::num::NonZeroU64;

use super::*;

type Pairs<'a> = &'a [(&'a str, &'a str)];

#[derive(Default)]
struct Fake<'a> {
    variables: Pairs<'a>,
    files: Pairs<'a>,
}

fn look_up(pairs: Pairs<'_>, name: &str) -> Option<String> {
    pairs.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string())
}

impl Host for Fake<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        look_up(self.variables, name)
    }

    fn read(&self, path: &str) -> io::Result<String> {
        look_up(self.files, path).ok_or(io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &str) -> bool {
        self.read(path).is_ok()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.iter().filter_map(|(path, _)| Some(path.strip_prefix(folder)?.into())).collect()
    }
}

impl Fake<'_> {
    fn parse(&self, line: &str) -> Result<Launch, Refusal> {
        Launch::parse(line.split_whitespace().map(String::from), self)
    }
}

fn parse(line: &str) -> Launch {
    Fake { files: &[("app.jar", ""), ("A.java", "")], ..Fake::default() }.parse(line).unwrap()
}

fn property(line: &str, name: &str) -> String {
    parse(line).options.properties.get(name).unwrap().to_owned()
}

#[test]
fn finds_the_program_and_leaves_its_arguments_alone() {
    let run = |program: fn(String) -> Program, name: &str| Action::Run(program(name.into()));
    for (line, action, arguments, class_path) in [
        ("Main -version @x", run(Program::Class, "Main"), "-version @x", "."),
        ("-cp a -jar -ea app.jar -cp", run(Program::Jar, "app.jar"), "-cp", "app.jar"),
        ("--module=m/a.B -Dx", run(Program::Module, "m/a.B"), "-Dx", ""),
        ("A.java x", run(Program::Source, "A.java"), "A.java x", "."),
        ("--source 17 script", run(Program::Source, "script"), "script", ""),
        ("Absent.java", run(Program::Class, "Absent.java"), "", "."),
        ("@@q", run(Program::Class, "@q"), "", "."),
        ("--disable-@files @q", run(Program::Class, "@q"), "", "."),
        ("-version -nonsense", Action::Version(Stream::Stderr), "", ""),
        ("--help", Action::Help(Stream::Stdout), "", ""),
        ("-d java.sql", Action::DescribeModule("java.sql".into()), "", ""),
        ("-ea", Action::Usage, "", ""),
    ] {
        let launch = parse(line);
        assert_eq!(launch.action, action, "{line}");
        assert_eq!(launch.arguments.join(" "), arguments, "{line}");
        assert_eq!(launch.options.class_path(), class_path, "{line}");
    }
    assert_eq!(
        property("A.java q", "sun.java.command"),
        "jdk.compiler/com.sun.tools.javac.launcher.Main A.java q"
    );
}

#[test]
fn a_later_property_wins() {
    let launch = parse("-Da=1 -Db -Da=2=3 -D=4 Main");
    assert_eq!(
        launch.options.properties.iter().take(2).collect::<Vec<_>>(),
        [("a", "2=3"), ("b", "")]
    );
    assert_eq!(property("-cp a -Djava.class.path=b Main", "java.class.path"), "b");
    assert_eq!(property("-Djava.class.path=b Main", "java.class.path"), "b");
    assert_eq!(property("-Djava.class.path=b --class-path=a Main", "java.class.path"), "a");
}

#[test]
fn class_paths_expand_wildcards() {
    let host = Fake {
        variables: &[("CLASSPATH", "x:lib/*")],
        files: &[("lib/b.JAR", ""), ("lib/a.jar", ""), ("lib/c.txt", "")],
    };
    assert_eq!(host.parse("Main").unwrap().options.class_path(), "x:lib/a.jar:lib/b.JAR");
    assert_eq!(host.parse("-cp none/*::lib* Main").unwrap().options.class_path(), "none/*::lib*");
}

#[test]
fn environment_variables_apply_in_order() {
    let variables = &[
        ("JDK_JAVA_OPTIONS", "-Dx=\"a b\" -ea"),
        ("JAVA_TOOL_OPTIONS", "-Dx=t"),
        ("_JAVA_OPTIONS", "-Dx=u"),
    ];
    let launch = Fake { variables, files: &[] }.parse("-Dx=c Main").unwrap();
    assert_eq!(launch.options.vm_arguments, ["-Dx=t", "-Dx=a b", "-ea", "-Dx=c", "-Dx=u"]);
    assert_eq!(launch.options.properties.get("x"), Some("u"));
    assert_eq!(
        launch.notices,
        [
            "NOTE: Picked up JDK_JAVA_OPTIONS: -Dx=\"a b\" -ea",
            "Picked up JAVA_TOOL_OPTIONS: -Dx=t",
            "Picked up _JAVA_OPTIONS: -Dx=u",
        ]
    );
    for (text, problem) in [
        ("Main", "Cannot specify main class"),
        ("-jar", "Option -jar is not allowed"),
        ("\"a", "Unmatched quote"),
    ] {
        let error = Fake { variables: &[("JDK_JAVA_OPTIONS", text)], files: &[] }
            .parse("Main")
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            format!(
                "NOTE: Picked up JDK_JAVA_OPTIONS: {text}\n\
                 Error: {problem} in environment variable JDK_JAVA_OPTIONS"
            )
        );
    }
}

#[test]
fn argument_files_have_quotes_comments_and_continued_lines() {
    let text = "# note\n-Dy=\"a\\\n   b\\tc\" -Dz=\"open\n-Dw=a\\b\"\" Main \"\" @x @@y #c\nlast";
    let host =
        Fake { variables: &[], files: &[("options", text), ("empty", ""), ("path", "'a b'")] };
    let launch = host.parse("@empty -cp @path @options @z").unwrap();
    assert_eq!(launch.options.class_path(), "a b");
    assert_eq!(launch.options.vm_arguments, ["-Dy=ab\tc", "-Dz=open", "-Dw=a\\b"]);
    assert_eq!(launch.arguments, ["", "@x", "@@y", "last", "@z"]);
}

#[test]
fn an_options_file_stands_for_its_words() {
    let files = &[("options", "-Da='x y'\n-Db=1\n"), ("nested", "-XX:VMOptionsFile=options")];
    let host = Fake { variables: &[], files };
    let launch = host.parse("-Da=0 -XX:VMOptionsFile=options -Db=2 Main").unwrap();
    assert_eq!(launch.options.vm_arguments, ["-Da=0", "-Da=x y", "-Db=1", "-Db=2"]);
    assert!(host.parse("-XX:VMOptionsFile=nested Main").is_err());
}

#[test]
fn unknown_options_can_be_ignored_from_anywhere_on_the_line() {
    let line = "-Xfoo --bar=1 -XX:+IgnoreUnrecognizedVMOptions -baz";
    assert_eq!(parse(&format!("{line} Main")).action, Action::Run(Program::Class("Main".into())));
    assert!(
        Fake::default().parse(&format!("{line} -XX:-IgnoreUnrecognizedVMOptions Main")).is_err()
    );
}

#[test]
fn module_options_become_properties() {
    let line = "-p mods --add-opens a/b=c --add-opens=d/e=f --patch-module m=x:y -javaagent:a.jar \
                --add-modules ALL-MODULE-PATH -Djdk.module.path=forged -m m/a.B";
    for (name, value) in [
        ("path", "mods"),
        ("addopens.0", "a/b=c"),
        ("addopens.1", "d/e=f"),
        ("patch.0", "m=x:y"),
        ("addmods.0", "java.instrument"),
        ("addmods.1", "ALL-MODULE-PATH"),
        ("main", "m"),
    ] {
        assert_eq!(property(line, &format!("jdk.module.{name}")), value);
    }
    let options = parse(line).options;
    assert_eq!(options.patches, [("m".into(), vec!["x".into(), "y".into()])]);
    assert_eq!(options.vm_arguments[..2], ["--module-path=mods", "--add-opens=a/b=c"]);
}

#[test]
fn reads_sizes_assertions_and_the_boot_class_path() {
    let options = parse(
        "-Xmx1m -mx1G -Xms0x400000 -Xss256k -ea -da:a.b... -ea:... -ea:a.C -esa \
                         -Xbootclasspath/a:x:y -verbose:gc -Xint Main",
    )
    .options;
    assert_eq!(
        [options.max_heap, options.initial_heap, options.stack_size],
        [1 << 30, 4 << 20, 256 << 10].map(Some)
    );
    let directives = [
        (true, AssertionScope::All),
        (false, AssertionScope::Package("a.b".into())),
        (true, AssertionScope::Package(String::new())),
        (true, AssertionScope::Class("a.C".into())),
    ];
    assert_eq!(
        options.assertions,
        directives.map(|(enable, scope)| AssertionDirective { enable, scope })
    );
    assert_eq!(options.boot_class_path, ["x", "y"]);
    assert!(options.system_assertions && !options.logs.is_empty() && options.interpret_only);
}

#[test]
fn the_last_setting_of_each_flag_counts() {
    use fathom_vm::Verify;
    for (line, interprets) in [
        ("-XX:TieredStopAtLevel=0", true),
        ("-XX:TieredStopAtLevel=0 -XX:TieredStopAtLevel=4", false),
        ("-XX:-UseCompiler -XX:+UseCompiler", false),
        ("-Xint -XX:+UseCompiler", true),
        ("-Xint -Xmixed", false),
    ] {
        assert_eq!(parse(&format!("{line} Main")).options.interpret_only, interprets, "{line}");
    }
    for (line, verify) in [
        ("-Xverify:all -XX:+BytecodeVerificationRemote", Verify::All),
        ("-Xverify:all -XX:-BytecodeVerificationLocal", Verify::Remote),
        ("-Xverify:none -XX:+BytecodeVerificationRemote", Verify::Remote),
        ("-XX:+BytecodeVerificationLocal -Xverify:none", Verify::None),
    ] {
        assert_eq!(parse(&format!("{line} Main")).options.verify, verify, "{line}");
    }
}

#[test]
fn takes_the_agents_that_debuggers_ask_for() {
    let host = Fake { variables: &[("_JAVA_JDWP_OPTIONS", "quiet=y")], files: &[] };
    for jdwp in
        ["-Xdebug -Xnoagent -Xrunjdwp:address=localhost:1", "-agentlib:jdwp=address=localhost:1"]
    {
        let line = format!("{jdwp} -agentpath:/a.so=x=y -agentlib:b -javaagent:c.jar=file:/p Main");
        assert_eq!(
            host.parse(&line).unwrap().options.agents,
            [
                Agent::Jdwp("address=localhost:1,quiet=y".into()),
                Agent::Path { path: "/a.so".into(), options: Some("x=y".into()) },
                Agent::Library { name: "b".into(), options: None },
                Agent::Java { jar: "c.jar".into(), options: Some("file:/p".into()) },
            ]
        );
    }
}

#[test]
fn reads_fathoms_flags_and_ignores_hotspots() {
    let line = "-XX:InjectDepthFault=7 -XX:-VerifyDepth -XX:CollectEvery=3 -XX:ErrorFile=e.log -XX:+UseG1GC \
                -XX:+PrintStackUsage -XX:-PrintStackUsage -XX:+SafepointTimeout -XX:MaxDirectMemorySize=1k Main";
    let options = parse(line).options;
    let expected = Flags {
        verify_depth: true,
        inject_depth_fault: NonZeroU64::new(7),
        collect_every: NonZeroU64::new(3),
        error_file: Some("e.log".into()),
        max_direct_memory: Some(1024),
        ..Flags::default()
    };
    assert_eq!(options.flags, expected);
    assert_eq!(options.ignored, ["-XX:+UseG1GC", "-XX:+SafepointTimeout"]);
    assert_eq!(property(line, "sun.nio.MaxDirectMemorySize"), "1024");
}

#[test]
fn an_option_that_asks_for_what_fathom_lacks_gets_one_line() {
    let options = "-Xlog:cds -Xlog:gc+heap=debug -verbose:module -Xmn8m -Xnoclassgc \
        -Xshare:on -splash:a.png \
        -XX:OnError=true -XX:StartFlightRecording -XX:+PrintGCDetails \
        -XX:StartFlightRecording:filename=a -XX:MaxMetaspaceSize=64m -XX:NativeMemoryTracking=summary \
        -XX:ArchiveClassesAtExit=a -XX:+HeapDumpBeforeFullGC -XX:-EnableDynamicAgentLoading \
        -XX:Flags=a -XX:ExitOnOutOfMemoryError -XX:+NoSuchThing";
    for option in options.split_whitespace() {
        let notices = parse(&format!("{option} {option} Main")).notices;
        assert!(matches!(&notices[..], [line] if line.contains(option)), "{option}: {notices:?}");
    }
}

#[test]
fn log_options_add_up_for_each_output() {
    use fathom_vm::Decorator::{Pid, Time};
    use fathom_vm::{Log, Output, TagSet};
    let logs = |options: &str| parse(&format!("{options} Main")).options.logs;
    let tag_sets = |options: &str| Vec::from_iter(logs(options).remove(0).tag_sets);
    assert_eq!(tag_sets("-verbose:gc -Xlog:load+class"), [TagSet::Gc, TagSet::ClassLoad]);
    assert_eq!(tag_sets("-Xlog:class*=debug,class+load=off"), [TagSet::ClassUnload]);
    assert_eq!(tag_sets("-Xlog -Xlog:all=warning,GC"), [TagSet::Gc]);
    assert_eq!(tag_sets("-Xlog:jni*"), []);
    assert_eq!(logs("-Xlog:gc -Xlog:disable"), []);
    let expected = Log {
        tag_sets: [TagSet::Safepoint].into(),
        decorators: [Time, Pid].into(),
        file_count: 2,
        file_size: 1024,
        ..Log::to(Output::File("a:b.log".into()))
    };
    assert_eq!(
        logs(r#"-Xlog:safepoint:file="a:b.log":p,time:filecount=2,filesize=1k"#),
        [expected]
    );
    for (option, cause) in [
        ("-Xlog:gc=loud", "'loud' is no level"),
        ("-Xlog:gc::clock", "'clock' is no decorator"),
        ("-Xlog:gc:file=", "no name"),
        ("-Xlog:gc:foo=bar", "'foo=bar' is not stdout"),
        ("-Xlog:gc,,safepoint", "no selection"),
        ("-Xlog:gc**", "no selection"),
        ("-Xlog:help", "class+load"),
        ("-Xlog:gc:log::filecount=many", "'filecount=many'"),
    ] {
        let refusal = Launch::parse([option.into(), "Main".into()], &Fake::default()).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn tuning_and_what_already_holds_get_no_warning() {
    for options in [
        "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:MaxGCPauseMillis=50 -Xshare:off -Xlog:disable",
        "-XX:-OmitStackTraceInFastThrow -XX:+UnlockDiagnosticVMOptions -Xlog:gc=off,cds=off:stdout",
        "-XX:+HeapDumpOnOutOfMemoryError -XX:-HeapDumpOnOutOfMemoryError",
        "-Xlog:cds -XX:-PrintWarnings",
    ] {
        assert_eq!(parse(&format!("{options} Main")).notices, [""; 0]);
    }
}

#[test]
fn a_misspelt_flag_that_has_an_effect_does_not_pass_for_tuning() {
    for option in ["-XX:+DisableExplictGC", "-XX:TieredStopAtLevl=0"] {
        let [notice] = parse(&format!("{option} Main")).notices.try_into().unwrap();
        assert!(notice.contains(option), "{notice}");
    }
}

#[test]
fn hotspots_other_spellings_take_effect() {
    let options =
        parse("-XX:+CheckJNICalls -XX:+ReduceSignalUsage -XX:MaxRAMFraction=2 Main").options;
    assert!(options.check_jni && options.reduce_signals && options.ignored.is_empty());
    assert_eq!(options.tuning.heap_per_million, 500_000);
}

#[test]
fn the_options_of_later_jdks_set_their_properties() {
    let line = "--illegal-native-access=deny --sun-misc-unsafe-memory-access=allow Main";
    assert_eq!(property(line, "jdk.module.illegal.native.access"), "deny");
    assert_eq!(property(line, "sun.misc.unsafe.memory.access"), "allow");
    assert!(!parse("--finalization=disabled Main").options.tuning.finalises);
}

#[test]
fn a_typo_of_up_to_two_edits_is_an_error() {
    for name in ["VerifyDepht", "VerifyDep", "verifydepth", "VerifyDepths2", "VreifyDepht"] {
        let error = Fake::default().parse(&format!("-XX:+{name} Main")).unwrap_err().to_string();
        assert!(error.contains("Did you mean '-XX:+VerifyDepth'?"), "{error}");
    }
    assert_eq!(parse("-XX:+VerifyDe Main").options.ignored, ["-XX:+VerifyDe"]);
}

#[test]
fn wrong_options_are_explained() {
    for (line, message) in [
        ("-foo", "Unrecognized option: -foo\nError: Could not create the Java Virtual Machine."),
        ("-Xméx", "Unrecognized option: -Xméx"),
        ("-cp", "Error: -cp requires class path specification"),
        ("-jar", "Error: -jar requires jar file specification"),
        ("-jar nope.jar", "Error: Unable to access jarfile nope.jar"),
        ("-m", "Error: -m requires module name"),
        ("--add-modules= Main", "Error: --add-modules= requires modules to be specified"),
        ("--patch-module x Main", "Missing '=' in --patch-module specification"),
        ("@nope", "Error: could not open `nope'"),
        ("-XX:VMOptionsFile=nope Main", "Could not open options file 'nope'"),
        ("-Xmx0", "Invalid maximum heap size: -Xmx0"),
        ("-Xmx-1", "Invalid maximum heap size: -Xmx-1"),
        ("-Xmx99999999999t", "Invalid maximum heap size: -Xmx99999999999t"),
        ("-Xmsq", "Invalid initial heap size: -Xmsq"),
        ("-Xss2g", "Invalid thread stack size: -Xss2g"),
        ("-Xss1k Main", "The Java thread stack size specified is too small"),
        ("-Xmx1k Main", "Too small maximum heap"),
        ("-Xms2g -Xmx1g Main", "Initial heap size set to a larger value than the maximum"),
        ("-Xbootclasspath/p:a", "-Xbootclasspath/p is no longer a supported option."),
        ("-agentlib:jdwp=a -Xrunjdwp:b", "Cannot load this JVM TI agent twice"),
        ("-javaagent:", "-javaagent: does not name an agent"),
        ("--illegal-native-access=x", "Value specified to --illegal-native-access not recognized"),
        ("-XX:MaxRAMPercentage=101", "Improperly specified VM option 'MaxRAMPercentage=101'"),
        ("-XX:VerifyDepth", "Improperly specified VM option 'VerifyDepth'"),
        ("-XX:InjectDepthFault=0", "Improperly specified VM option 'InjectDepthFault=0'"),
        ("-XX:MaxDirectMemorySize=q", "Improperly specified VM option 'MaxDirectMemorySize=q'"),
    ] {
        let error = Fake::default().parse(line).unwrap_err().to_string();
        assert!(error.contains(message), "{line}: {error}");
    }
}
