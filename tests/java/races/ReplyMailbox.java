/**
 * Missed signal: a caller tests for the reply before it takes the monitor. A reply that arrives in between notifies
 * nobody, and the caller waits for ever.
 */
public class ReplyMailbox {
    private volatile String reply;

    synchronized void deliver(String text) {
        reply = text;
        notifyAll();
    }

    String buggyAwait() throws InterruptedException {
        while (reply == null) {
            synchronized (this) {
                wait();
            }
        }
        return reply;
    }

    synchronized String fixedAwait() throws InterruptedException {
        while (reply == null) {
            wait();
        }
        return reply;
    }

    public static void main(String[] args) throws InterruptedException {
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        ReplyMailbox mailbox = new ReplyMailbox();
        new Thread(() -> mailbox.deliver("pong"), "responder").start();
        String reply = fixed ? mailbox.fixedAwait() : mailbox.buggyAwait();
        if (!reply.equals("pong")) {
            throw new AssertionError("the reply is " + reply);
        }
    }
}
