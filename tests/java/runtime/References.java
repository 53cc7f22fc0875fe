import static support.Show.*;

import java.lang.ref.*;
import java.util.concurrent.*;

/** Weak, soft and phantom references, finalisers and cleaners. */
@SuppressWarnings("deprecation")
public class References {
    static final BlockingQueue<Object> FINALISED = new LinkedBlockingQueue<>();

    @Override protected void finalize() {
        FINALISED.add(this);
    }

    public static void main(String[] arguments) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Object kept = new Object();
        int hash = kept.hashCode();
        Reference<Object> alive = new WeakReference<>(kept, queue), dead = new WeakReference<>(new Object(), queue);
        Reference<Object> soft = new SoftReference<>(new Object()), cleared = new WeakReference<>(new Object(), queue);
        cleared.clear();
        System.gc();
        show(() -> all(alive.refersTo(kept), kept.hashCode() == hash, dead.get(), soft.get() != null));
        show(() -> all(queue.remove() == dead, queue.poll()));

        Object mortal = new References();
        Reference<Object> weak = new WeakReference<>(mortal), phantom = new PhantomReference<>(mortal, queue);
        mortal = null;
        System.gc();
        Object[] revived = {FINALISED.take()};
        show(() -> all(weak.get(), phantom.refersTo(revived[0]), queue.poll()));
        revived[0] = null;
        // The finaliser's thread may hold the object a little longer.
        while (!phantom.refersTo(null)) System.gc();
        show(() -> all(queue.remove() == phantom, FINALISED.size()));

        CountDownLatch cleaned = new CountDownLatch(1);
        Cleaner.create().register(new Object(), cleaned::countDown);
        Reference<String> interned = new WeakReference<>(("not a " + arguments.length).intern());
        System.gc();
        attempt(cleaned::await);
        show(() -> all(interned.get(), new String("literal").intern() == "literal"));
    }
}
