/** Small classes that between them have most instructions, constants and attributes. */
class Seeds {}

class Numbers {
    static final long BIG = 1L << 40;

    static double mix(int i, long l, float f) {
        for (; i < l; i += 300) f = f > 1.5 ? -f : (byte) (l >>> i);
        return l = i % 3;
    }
}

class Switches {
    int pick(int n) {
        switch (n) { case 1: case 2: case 3: n++; }
        switch (n) { case -5: return 1; case 900: return 2; default: return 0; }
    }
}

class Handlers {
    Object guard(Object o) throws Exception {
        try {
            synchronized (o) { return clone(); }
        } catch (RuntimeException e) {
            throw e;
        }
    }
}

class Arrays {
    static Object fill(long[] a, Object o) {
        a[0] = a[1]++;
        Object[] b = o instanceof int[] ? new int[2][3] : o == null ? new String[1] : (Arrays[]) o;
        return b[(new char[b.length])[0]];
    }
}

class Fields extends Numbers {
    long wide;
    static Numbers next;

    Fields(boolean b) { this(new Fields(b ? 1 : 2).wide++); }

    Fields(long l) { next = l > 0 ? this : new Numbers(); }
}

class Calls {
    Runnable call(Runnable r) {
        r.run();
        return super::notify;
    }
}

@Deprecated(since = "\0\u00e9\ud800")
sealed interface Sealed<T> {
    @Deprecated(forRemoval = true)
    <U> void take(U u);

    non-sealed interface Open extends Sealed<String> {}
}

record Point(int x) {}
