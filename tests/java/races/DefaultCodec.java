import java.util.Locale;
import java.util.function.Supplier;
import java.util.logging.Logger;

/**
 * Deadlock: a class's initialiser creates an instance of its subclass. If another thread initialises the subclass
 * meanwhile, each waits for the other's class. The main thread first loads the logging framework.
 */
public class DefaultCodec {
    static class BuggyCodec {
        static final BuggyCodec DEFAULT = new BuggyPlainCodec();
    }

    static final class BuggyPlainCodec extends BuggyCodec {
        static final String NAME = "Plain".toLowerCase(Locale.ROOT);
    }

    static class FixedCodec {
        static final class Holder {
            static final FixedCodec DEFAULT = new FixedPlainCodec();
        }
    }

    static final class FixedPlainCodec extends FixedCodec {
        static final String NAME = "Plain".toLowerCase(Locale.ROOT);
    }

    public static void main(String[] args) throws InterruptedException {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Supplier<Object> defaultCodec = fixed ? () -> FixedCodec.Holder.DEFAULT : () -> BuggyCodec.DEFAULT;
        Object[] preloaded = new Object[1];
        Thread preloader = new Thread(() -> preloaded[0] = defaultCodec.get(), "preloader");
        preloader.start();
        Logger log = Logger.getLogger("codecs");
        log.fine("choosing a codec");
        String name = fixed ? FixedPlainCodec.NAME : BuggyPlainCodec.NAME;
        preloader.join();
        if (preloaded[0] == null || !name.equals("plain")) {
            throw new AssertionError("the codec " + name + " was not set up");
        }
    }
}
