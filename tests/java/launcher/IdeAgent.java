import java.lang.instrument.*;
import java.security.ProtectionDomain;
import java.util.*;

/** Does at its start what the agents of IntelliJ and Eclipse do. */
public class IdeAgent implements ClassFileTransformer {
    public static void premain(String options, Instrumentation instrumentation) throws Exception {
        System.out.println(options + (IdeAgent.class.getClassLoader() == null ? " boot" : " not boot"));
        instrumentation.addTransformer(new IdeAgent(), true);
        if (Arrays.asList(instrumentation.getAllLoadedClasses()).contains(Throwable.class)) {
            instrumentation.retransformClasses(Throwable.class, Thread.class);
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (old == null && !"Probe".equals(name)) return null;
        System.out.println(name);
        return bytes.clone();
    }
}
