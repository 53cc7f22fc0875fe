import static support.Show.*;

import java.lang.reflect.Method;
import java.util.Arrays;

/** The JDK's internal walker that shows what frames hold. */
public class LiveFrames {
    static Object call(String type, Object receiver, String name) throws Exception {
        Method method = Class.forName("java.lang." + type).getMethod(name);
        method.setAccessible(true);
        return method.invoke(receiver);
    }

    static String look() throws Exception {
        StackWalker walker = (StackWalker) call("LiveStackFrame", null, "getStackWalker");
        Object frame = walker.walk(frames -> frames.skip(1).findFirst().get());
        Object[] locals = (Object[]) call("LiveStackFrame", frame, "getLocals");
        show(() -> all(locals.length, locals[0], call("LiveStackFrame$PrimitiveSlot", locals[2], "longValue")));
        show(() -> ((Long) call("LiveStackFrame$PrimitiveSlot", locals[3], "longValue")).intValue());
        show(() -> call("LiveStackFrame", frame, "getMonitors"));
        show(() -> call("LiveStackFrame", frame, "getStack"));
        return "";
    }

    static synchronized String watched(String text, long wide, int narrow) throws Exception {
        return "operand".concat(look()).concat(Arrays.toString(all(text, wide, narrow)));
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(watched("local", 1L << 40, -7));
    }
}
