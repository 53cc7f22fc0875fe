import java.io.StringReader;
import java.util.function.IntSupplier;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;
import org.xml.sax.InputSource;

/**
 * Race on a field: a lazy getter stores its settings object before it fills it in, so a second caller can read port 0.
 * The program first loads the XML parser.
 */
public class LazyConfig {
    static final class Settings {
        int port;
    }

    private final String portText;
    private Settings settings;

    LazyConfig(String xml) throws Exception {
        InputSource source = new InputSource(new StringReader(xml));
        Element root = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(source).getDocumentElement();
        portText = root.getAttribute("port");
    }

    int buggyPort() {
        if (settings == null) {
            settings = new Settings();
            settings.port = Integer.parseInt(portText);
        }
        return settings.port;
    }

    synchronized int fixedPort() {
        if (settings == null) {
            settings = new Settings();
            settings.port = Integer.parseInt(portText);
        }
        return settings.port;
    }

    public static void main(String[] args) throws Exception {
        LazyConfig config = new LazyConfig("<server name='orders' port='8443'><pool size='4'/></server>");
        IntSupplier port = args.length > 0 && args[0].equals("fixed") ? config::fixedPort : config::buggyPort;
        int[] seen = new int[2];
        Thread listener = new Thread(() -> seen[0] = port.getAsInt(), "listener");
        Thread announcer = new Thread(() -> seen[1] = port.getAsInt(), "announcer");
        listener.start();
        announcer.start();
        listener.join();
        announcer.join();
        if (seen[0] != 8443 || seen[1] != 8443) {
            throw new AssertionError("the threads saw ports " + seen[0] + " and " + seen[1]);
        }
    }
}
