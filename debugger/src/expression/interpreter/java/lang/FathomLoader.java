package java.lang;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Member;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * Loads the interpreter, and finds members for it. The debugger defines it as a hidden class of
 * {@code java.base}, where it may open any member and the program cannot name it.
 *
 * <p>Its class data is the debugger's request. In a replay no class outlives a call, so a request
 * that has a snippet is answered while this class is initialised.
 */
final class FathomLoader extends ClassLoader implements BiFunction<Class<?>, String, List<Member>> {
    private static final String PACKAGE = "jdk.fathom.";

    // Places in the request.
    private static final int SNIPPET = 0;
    private static final int REPLY = 1;
    private static final int ARCHIVE = 2;

    private final byte[] archive;
    private final boolean isReplay;

    static {
        try {
            start(MethodHandles.classData(MethodHandles.lookup(), "_", Object[].class));
        } catch (ReflectiveOperationException e) {
            throw new InternalError(e);
        }
    }

    private FathomLoader(byte[] archive, boolean isReplay) {
        super("fathom", null);
        this.archive = archive;
        this.isReplay = isReplay;
    }

    @SuppressWarnings("unchecked")
    private static void start(Object[] request) throws ReflectiveOperationException {
        boolean isReplay = request[SNIPPET] != null;
        ClassLoader loader = new FathomLoader((byte[]) request[ARCHIVE], isReplay);
        Class<?> entry = loader.loadClass(PACKAGE + "Interpreter");
        Object interpreter = entry.getConstructor().newInstance();
        if (isReplay) {
            ((Consumer<Object[]>) interpreter).accept(request);
            // Otherwise the call would return this class, which the replay cannot take over.
            throw new Error("the reply is ready");
        }
        request[REPLY] = interpreter;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        ByteBuffer rest = ByteBuffer.wrap(archive);
        while (rest.hasRemaining()) {
            byte[] simpleName = new byte[rest.getInt()];
            int length = rest.get(simpleName).getInt();
            if (name.equals(PACKAGE + new String(simpleName, StandardCharsets.ISO_8859_1))) {
                return defineClass(name, archive, rest.position(), length);
            }
            rest.position(rest.position() + length);
        }
        throw new ClassNotFoundException(name);
    }

    /** The members of a name that a class declares, opened. Constructors are called {@code <init>}. */
    @Override
    public List<Member> apply(Class<?> owner, String name) {
        List<Object> declared = new ArrayList<>();
        boolean isConstructor = name.equals("<init>");
        if (isReplay) {
            declared.addAll(Arrays.asList(membersCalled(owner, name)));
        } else if (isConstructor) {
            declared.addAll(Arrays.asList(owner.getDeclaredConstructors()));
        } else {
            declared.addAll(Arrays.asList(owner.getDeclaredFields()));
            declared.addAll(Arrays.asList(owner.getDeclaredMethods()));
        }
        List<Member> found = new ArrayList<>();
        for (Object member : declared) {
            if (isConstructor || ((Member) member).getName().equals(name)) {
                ((AccessibleObject) member).setAccessible(true);
                found.add((Member) member);
            }
        }
        return found;
    }

    /** Reflection loads the types of all members, and a replay cannot load the program's classes. */
    private static native Object[] membersCalled(Class<?> owner, String name);
}
