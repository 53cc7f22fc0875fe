import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.nio.file.*;
import java.util.*;

/**
 * A debugger on the JDK's JDI, which prints what it is told. Its arguments are a port, and one of its methods.
 * That starts when the program has called `here`.
 */
public class Observer {
    static VirtualMachine vm;
    static EventRequestManager requests;
    static EventSet stop;
    static ThreadReference thread;
    static ClassType program;

    public static void main(String[] arguments) throws Exception {
        var connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(each -> each.name().endsWith("SocketAttach")).findFirst().get();
        var options = connector.defaultArguments();
        options.get("hostname").setValue("127.0.0.1");
        options.get("port").setValue(arguments[0]);
        vm = connector.attach(options);
        requests = vm.eventRequestManager();
        next(VMStartEvent.class);
        var prepare = requests.createClassPrepareRequest();
        List.of("java.*", "jdk.*", "sun.*").forEach(prepare::addClassExclusionFilter);
        prepare.enable();
        program = (ClassType) next(ClassPrepareEvent.class).referenceType();
        prepare.disable();
        requests.createBreakpointRequest(method("here").location()).enable();
        thread = next(BreakpointEvent.class).thread();
        Observer.class.getDeclaredMethod(arguments[1]).invoke(null);
    }

    static <E extends Event> E next(Class<E> kind) throws Exception {
        while (true) {
            if (stop != null) stop.resume();
            stop = vm.eventQueue().remove();
            for (Event event : stop) {
                if (kind.isInstance(event)) return kind.cast(event);
            }
        }
    }

    static Method method(String name) {
        return program.methodsByName(name).get(0);
    }

    static Value field(String name) {
        return program.getValue(program.fieldByName(name));
    }

    static Value call(String name, int options) throws Exception {
        return program.invokeMethod(thread, method(name), List.of(), options);
    }

    static void print(Object... words) {
        System.out.println(String.join(" ", Arrays.stream(words).map(String::valueOf).toList()));
    }

    static String name(ObjectReference object) {
        if (object == null) return "none";
        return object instanceof ThreadReference named ? named.name() : object.referenceType().name();
    }

    static void loaders() throws Exception {
        var unnamed = vm.allModules().stream().filter(module -> module.name() == null);
        print(unnamed.map(module -> name(module.classLoader())).sorted().toList());
        for (Value value : List.of(program.classObject(), program.classLoader(), thread, thread.threadGroup())) {
            String wanted = value instanceof ClassLoaderReference ? "java.lang.ClassLoader" : value.type().name();
            Field field = program.fields().stream().filter(each -> each.typeName().equals(wanted)).findFirst().get();
            program.setValue(field, value);
            print(field.name(), program.getValue(field).equals(value));
        }
    }

    static void results() throws Exception {
        for (int turn = 0; turn < 30; turn++) call("large", 0);
        print("done");
    }

    /** All threads but one stay suspended, which pins every object that has an id. */
    static void pinnedResults() throws Exception {
        ObjectReference disabled = (ObjectReference) call("large", ClassType.INVOKE_SINGLE_THREADED);
        disabled.disableCollection();
        for (int turn = 0; turn < 30; turn++) call("large", ClassType.INVOKE_SINGLE_THREADED);
        print(call("hasSoft", ClassType.INVOKE_SINGLE_THREADED), disabled.isCollected());
    }

    static void tooLarge() throws Exception {
        try {
            ((ArrayType) vm.classesByName("int[]").get(0)).newInstance(1 << 28);
        } catch (VMOutOfMemoryException expected) {
            print(call("hasWeak", 0).type());
        }
    }

    static void redefinition() throws Exception {
        Path folder = Path.of(((PathSearchingVirtualMachine) vm).classPath().get(0));
        vm.redefineClasses(Map.of(program, Files.readAllBytes(folder.resolve(program.name() + ".class"))));
        print("redefined");
    }

    static void queries() throws Exception {
        ReferenceType rare = vm.classesByName(program.name() + "$Rare").get(0);
        print(rare.instances(0).size(), vm.instanceCounts(List.of(rare))[0]);
        print(((ObjectReference) field("strong")).referringObjects(0).size());
        print(call("hasWeak", 0));
    }

    static void waits() throws Exception {
        List<EventRequest> all = List.of(requests.createMonitorWaitedRequest(),
                requests.createMonitorContendedEnterRequest(), requests.createMonitorContendedEnteredRequest());
        all.forEach(EventRequest::enable);
        ObjectReference lock = (ObjectReference) field("LOCK");
        MonitorWaitedEvent waited;
        do {
            waited = next(MonitorWaitedEvent.class);
        } while (!waited.monitor().equals(lock));
        print(waited.thread().name(), waited.timedout(), name(lock.owningThread()), waited.thread().ownedMonitors());
        while (!next(MonitorContendedEnterEvent.class).monitor().equals(lock)) {}
        program.setValue(program.fieldByName("isSeen"), vm.mirrorOf(true));
        while (!next(MonitorContendedEnteredEvent.class).monitor().equals(lock)) {}
        print(name(lock.owningThread()));
    }

    static void counts() throws Exception {
        var watch = requests.createModificationWatchpointRequest(program.fieldByName("written"));
        watch.addCountFilter(5000);
        watch.enable();
        next(WatchpointEvent.class);
        print(field("writes"));
    }

    static void suspended() throws Exception {
        ThreadReference other = (ThreadReference) field("other");
        other.resume();
        print(other.isSuspended(), other.suspendCount());
    }

    static void mappedLines() throws Exception {
        requests.createBreakpointRequest(method("page").location()).enable();
        List<Integer> lines = new ArrayList<>(List.of(next(BreakpointEvent.class).location().lineNumber()));
        requests.createStepRequest(thread, StepRequest.STEP_LINE, StepRequest.STEP_OVER).enable();
        while (lines.size() < 3) lines.add(next(StepEvent.class).location().lineNumber());
        print(lines);
    }

    static String frames(ThreadReference of) throws Exception {
        return of.frames().stream().map(frame -> frame.location().method().name()).toList().toString();
    }

    static String describe(ThreadReference of) throws Exception {
        var owned = of.ownedMonitorsAndFrames().stream().map(each -> name(each.monitor()) + "@" + each.stackDepth());
        return of.status() + " " + of.isSuspended() + " " + of.suspendCount() + " "
                + name(of.currentContendedMonitor()) + " " + owned.toList() + " " + of.frameCount() + " " + frames(of);
    }

    static void virtualThreads() throws Exception {
        for (Field field : program.fields()) {
            Value value = program.getValue(field);
            if (value instanceof ThreadReference each) {
                print(field.name(), describe(each));
            } else if (value instanceof ArrayReference lock) {
                var waiting = lock.waitingThreads().stream().map(Observer::name).sorted().toList();
                print(field.name(), name(lock.owningThread()), lock.entryCount(), waiting);
            }
        }
        for (ThreadReference each : vm.allThreads()) {
            if (each.name().contains("-worker-")) print("carrier", describe(each));
        }
    }

    /** No thread stops in a frame that its stack does not show. */
    static void yielding() throws Exception {
        var entries = requests.createMethodEntryRequest();
        entries.addThreadFilter(thread);
        entries.enable();
        Method entered;
        int misplaced = 0;
        do {
            entered = next(MethodEntryEvent.class).method();
            if (entered.name().equals("doYield") || !thread.frame(0).location().method().equals(entered)) misplaced++;
        } while (!entered.equals(method("here")));
        print(misplaced);
    }
}
