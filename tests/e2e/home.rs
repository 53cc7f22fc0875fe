//! `fathom home`, and the ways in which IDEs and build tools recognise a JDK and start its `java`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fathom_debugger::protocol::commands::virtual_machine;
use fathom_debugger::{Connection, Events, Listener};
use tempfile::TempDir;

use crate::support::{FATHOM, JDK, Program, TIMEOUT, jdk_tool, listening_port, run, spawn};

pub fn make(folder: &Path) -> Command {
    let mut command = Command::new(FATHOM);
    command.arg("home").arg(folder);
    command
}

/// A folder that holds a home, and `Probe.class`.
struct Workspace(TempDir);

impl Workspace {
    fn new() -> Self {
        let workspace = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let classes = Program::compile("launcher/Probe").classes();
        fs::copy(classes.join("Probe.class"), workspace.path("Probe.class")).unwrap();
        run(make(&workspace.home())).expect_status(0);
        workspace
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn home(&self) -> PathBuf {
        self.path("Fathom JDK")
    }

    /// One of the home's tools, in an environment that names no usable JDK.
    fn tool(&self, name: &str, line: &str) -> Command {
        let mut command = Command::new(self.home().join("bin").join(name));
        command.args(line.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("JAVA_HOME", "/no/such/jdk").env_remove("CLASSPATH");
        command
    }

    #[track_caller]
    fn java(&self, line: &str) -> String {
        run(self.tool("java", line)).expect_status(0).stdout
    }

    fn jar(&self, name: &str, manifest: &str, files: &str) {
        fs::write(self.path("manifest"), manifest).unwrap();
        run(self.tool("jar", &format!("cfm {name} manifest {files}"))).expect_status(0);
    }

    /// Starts `Probe` with options in which `PORT` is where a debugger listens, which lets it run.
    async fn connect_out(&self, options: &str, program: &str) -> String {
        let listener = Listener::bind("127.0.0.1:0").await.unwrap();
        let options = options.replace("PORT", &listener.address().port().to_string());
        let vm = spawn(self.tool("java", &format!("{options} {program}"))).await;
        let accepted = listener.accept(TIMEOUT).await;
        let_run(accepted.unwrap_or_else(|_| panic!("{}", vm.output().stderr_text()))).await;
        vm.ended().await.expect_status(0).stdout
    }
}

/// Resumes a VM that has started suspended, and stays until it has ended.
async fn let_run((vm, mut events): (Connection, Events)) {
    events.next().await.expect("the VM reports its start");
    vm.send(virtual_machine::Resume {}).await.unwrap();
    while tokio::time::timeout(TIMEOUT, events.next()).await.unwrap().is_ok() {}
}

#[test]
fn it_has_what_intellij_eclipse_and_surefire_look_for() {
    let workspace = Workspace::new();
    for file in ["bin/javac", "lib/jrt-fs.jar", "release", "include/jni.h"] {
        let real = JDK.join(file).canonicalize().unwrap();
        assert_eq!(workspace.home().join(file).canonicalize().unwrap(), real);
    }
    assert_eq!(workspace.home().join("lib/src.zip").exists(), JDK.join("lib/src.zip").exists());
    let release = fs::read_to_string(workspace.home().join("release")).unwrap();
    let version = workspace.java("Probe java.version");
    // The file leaves out a suffix such as `-internal`.
    let number = version.trim().split('-').next().unwrap();
    assert!(release.contains(&format!("JAVA_VERSION=\"{number}\"")), "{release}");
    let banner = run(workspace.tool("java", "-version")).expect_status(0).stderr;
    assert!(banner.lines().next().unwrap().contains(&format!(" version \"{}\"", version.trim())));
}

#[test]
fn gradles_probe_and_options_work_and_children_run_on_fathom() {
    let workspace = Workspace::new();
    assert_eq!(
        workspace.java("-Xmx32m -Xms32m -cp . Probe java.home java.vm.name os.arch fork"),
        format!("{}\nFathom 64-Bit VM\namd64\nFathom\n", workspace.home().display())
    );
    fs::write(workspace.path("classpath.txt"), "-cp\n.\n").unwrap();
    let worker = "-Duser.country=FR @classpath.txt -Xmx512m -Dfile.encoding=UTF-8 -Duser.country=GB \
                  -Duser.language=en -Duser.variant -ea Probe user.country user.variant assertions";
    assert_eq!(workspace.java(worker), "GB\n\ntrue\n");
}

#[test]
fn surefire_forks_in_each_of_its_ways() {
    let workspace = Workspace::new();
    let class_path = workspace.0.path().display();
    workspace.jar(
        "booter.jar",
        &format!("Main-Class: Probe\nClass-Path: file:{class_path}/\n"),
        "",
    );
    assert_eq!(
        workspace.java("-Dkey=value -jar booter.jar beans"),
        "true\ntrue\nvalue\nmain\ntrue\n"
    );

    let mut by_variable = workspace.tool("java", "Probe java.vm.vendor");
    by_variable.current_dir("/").env("CLASSPATH", workspace.0.path());
    assert_eq!(run(by_variable).expect_status(0).stdout, "Fathom\n");

    let test = r#"package tests; public class Test { public static void main(String[] arguments) {
        Module own = Test.class.getModule(), unnamed = ClassLoader.getSystemClassLoader().getUnnamedModule();
        System.out.println(own + " " + own.isOpen("tests", unnamed) + " " + own.canRead(unnamed)); } }"#;
    fs::write(workspace.path("Test.java"), test).unwrap();
    fs::write(workspace.path("module-info.java"), "module app {}").unwrap();
    run(workspace.tool("javac", "-d app module-info.java Test.java")).expect_status(0);
    fs::create_dir(workspace.path("patch")).unwrap();
    fs::rename(workspace.path("app/tests"), workspace.path("patch/tests")).unwrap();
    let options = "--module-path\napp\n--class-path\n.\n--patch-module\napp=patch\n--add-opens\n\
                   app/tests=ALL-UNNAMED\n--add-modules\nALL-MODULE-PATH\n--add-reads\napp=ALL-UNNAMED\n";
    fs::write(workspace.path("options"), options).unwrap();
    for line in ["@options tests.Test", "@options -m app/tests.Test"] {
        assert_eq!(workspace.java(line), "module app true true\n");
    }
}

#[tokio::test]
async fn each_debuggers_launch_connects_to_it() {
    let workspace = Workspace::new();
    let jdb = "-Xrunjdwp:transport=dt_socket,address=localhost:PORT,suspend=y";
    let intellij = "transport=dt_socket,address=127.0.0.1:PORT,suspend=y,server=n";
    let encodings = "-Dfile.encoding=UTF-8 -Dsun.stdout.encoding=UTF-8 -Dsun.stderr.encoding=UTF-8";
    let eclipse = "-XX:+ShowCodeDetailsInExceptionMessages \
                   -agentlib:jdwp=transport=dt_socket,suspend=y,address=localhost:PORT";
    let vs_code = "transport=dt_socket,address=localhost:PORT,server=n,suspend=y";
    for options in [
        format!("-Xdebug {jdb}"),
        format!("{jdb},includevirtualthreads=n"),
        format!("-agentlib:jdwp={intellij} {encodings} -ea"),
        format!(
            "-agentlib:jdwp={intellij} -XX:TieredStopAtLevel=1 -Dcom.sun.management.jmxremote -Djava.rmi.server.hostname=127.0.0.1"
        ),
        format!("-Xdebug -Xnoagent -Djava.compiler=NONE -Xrunjdwp:{intellij}"),
        format!("{eclipse} {encodings} --enable-preview"),
        format!("-Xrunjdwp:{vs_code}"),
        format!("-agentlib:jdwp={vs_code}"),
    ] {
        let output = workspace.connect_out(&options, "-classpath . Probe java.vm.vendor").await;
        assert_eq!(output, "Fathom\n", "{options}");
    }
}

#[tokio::test]
async fn the_agents_of_ides_run_beside_their_debuggers() {
    let workspace = Workspace::new();
    let classes = Program::compile("launcher/IdeAgent").classes();
    fs::copy(classes.join("IdeAgent.class"), workspace.path("IdeAgent.class")).unwrap();
    let manifest = "Premain-Class: IdeAgent\nCan-Retransform-Classes: true\n";
    workspace.jar("eclipse.jar", manifest, "IdeAgent.class");
    workspace.jar("idea.jar", &format!("{manifest}Boot-Class-Path: idea.jar\n"), "IdeAgent.class");
    let debug = "-agentlib:jdwp=transport=dt_socket,address=127.0.0.1:PORT,suspend=y,server=n";
    for (agent, greeting) in [
        ("idea.jar=file:///capture.props", "file:///capture.props boot"),
        ("eclipse.jar", "null not boot"),
    ] {
        let options = format!("{debug} -javaagent:{agent}");
        let output = workspace.connect_out(&options, "-cp . Probe java.vm.vendor").await;
        assert_eq!(
            output,
            format!("{greeting}\njava/lang/Throwable\njava/lang/Thread\nProbe\nFathom\n")
        );
    }
}

#[tokio::test]
async fn the_debug_line_of_surefire_and_gradle_waits_for_a_debugger() {
    let workspace = Workspace::new();
    let line = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=localhost:0 Probe java.vm.vendor";
    let vm = spawn(workspace.tool("java", line)).await;
    let_run(Connection::attach(&listening_port(&vm).await, TIMEOUT).await.unwrap()).await;
    assert!(vm.ended().await.expect_status(0).stdout.contains("\nFathom\n"));
}

#[test]
fn a_home_whose_lib_is_one_link_is_brought_up_to_date() {
    let workspace = Workspace::new();
    let lib = workspace.home().join("lib");
    fs::remove_dir_all(&lib).unwrap();
    std::os::unix::fs::symlink(JDK.canonicalize().unwrap().join("lib"), &lib).unwrap();
    run(make(&workspace.home())).expect_status(0);
    let library = lib.join("server/libjvm.so");
    assert_eq!(library.canonicalize().unwrap(), library);
    let size = |path: &Path| path.metadata().unwrap().len();
    assert_eq!(size(&library), size(Path::new(env!("CARGO_BIN_EXE_fathom-libjvm"))));
}

#[test]
fn a_home_can_be_made_again_from_itself() {
    let workspace = Workspace::new();
    let mut again = make(&workspace.home());
    again.env("JAVA_HOME", workspace.home());
    run(again).expect_status(0);
    assert_eq!(workspace.java("Probe java.vm.vendor"), "Fathom\n");
    let [expected, actual] = [jdk_tool("javac"), workspace.tool("javac", "")].map(|mut javac| {
        javac.arg("--version");
        run(javac).expect_status(0).stdout
    });
    assert_eq!(actual, expected);
}

#[test]
fn a_folder_that_holds_anything_else_is_refused_and_left_alone() {
    let workspace = Workspace::new();
    fs::write(workspace.home().join("bin/notes"), "mine").unwrap();
    assert!(run(make(&workspace.home())).expect_status(1).stderr.contains("holds bin/notes"));
    assert!(workspace.home().join("bin/notes").exists() && workspace.home().join("lib").exists());

    fs::create_dir_all(workspace.path("other/bin")).unwrap();
    fs::write(workspace.path("other/bin/java"), "mine").unwrap();
    assert!(run(make(&workspace.path("other"))).expect_status(1).stderr.contains("holds bin"));
    assert_eq!(fs::read_to_string(workspace.path("other/bin/java")).unwrap(), "mine");
    run(make(&workspace.path("Probe.class"))).expect_status(1);
}
