import java.util.List;
import java.util.Vector;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * Atomicity violation: a status bar asks a Vector for its size and then for its last element. Each call is
 * synchronised, but an undo between them leaves the index out of bounds.
 */
public class UndoHistory {
    private final List<String> edits = new Vector<>(List.of("type", "paste", "indent"));

    String buggyLatest() {
        return edits.get(edits.size() - 1);
    }

    String fixedLatest() {
        synchronized (edits) {
            return edits.get(edits.size() - 1);
        }
    }

    void undo() {
        synchronized (edits) {
            edits.remove(edits.size() - 1);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        UndoHistory history = new UndoHistory();
        boolean fixed = args.length > 0 && args[0].equals("fixed");
        Callable<String> latest = fixed ? history::fixedLatest : history::buggyLatest;
        FutureTask<String> label = new FutureTask<>(latest);
        Thread editor = new Thread(history::undo, "editor");
        new Thread(label, "status-bar").start();
        editor.start();
        editor.join();
        try {
            label.get();
        } catch (ExecutionException e) {
            throw new AssertionError("the status bar failed", e.getCause());
        }
    }
}
