import com.sun.tools.attach.VirtualMachine;
import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Connects to a process's local JMX agent as JConsole does, and says which VM answers. */
public class Watcher {
    public static void main(String[] arguments) throws Exception {
        String address = VirtualMachine.attach(arguments[0]).startLocalManagementAgent();
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            var runtime = ManagementFactory.getPlatformMXBean(connector.getMBeanServerConnection(), RuntimeMXBean.class);
            System.out.println(runtime.getVmVendor() + " " + runtime.getPid());
        }
    }
}
