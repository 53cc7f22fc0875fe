import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;

/** What C keeps for an OS thread stays good: its JNIEnv under virtual threads, and its Thread in upcalls. */
public class Carried {
    static native Thread currentThroughKeptEnv();

    static final List<Thread> callers = new ArrayList<>();

    static void called() {
        callers.add(Thread.currentThread());
    }

    public static void main(String[] arguments) throws Throwable {
        System.loadLibrary("carried");
        for (int turn = 0; turn < 3; turn++) {
            Thread.startVirtualThread(() -> {
                Thread.yield();
                System.out.println(currentThroughKeptEnv() == Thread.currentThread());
            }).join();
        }

        Linker linker = Linker.nativeLinker();
        MethodHandle called = MethodHandles.lookup().findStatic(Carried.class, "called", MethodType.methodType(void.class));
        MemorySegment function = SymbolLookup.loaderLookup().find("call_twice_from_a_thread").get();
        linker.downcallHandle(function, FunctionDescriptor.ofVoid(ValueLayout.ADDRESS))
            .invokeExact(linker.upcallStub(called, FunctionDescriptor.ofVoid(), Arena.global()));
        Thread first = callers.get(0);
        System.out.println((first == callers.get(1)) + " " + first.isDaemon() + " " + first.isAlive());
    }
}
