import java.lang.ref.WeakReference;
import java.util.SplittableRandom;

/** Keeps replacing parts of a graph in which many paths lead to each node, so that collectors race to copy it. */
public class Tangle {
    static final class Node {
        final int id;
        final int hash = System.identityHashCode(this);
        final Node[] edges;
        final WeakReference<Node> self = new WeakReference<>(this);

        Node(int id, int degree) {
            this.id = id;
            edges = new Node[degree];
        }
    }

    public static void main(String[] arguments) {
        SplittableRandom random = new SplittableRandom(1);
        Node[] hubs = new Node[64];
        Node[] nodes = new Node[40_000];
        long sum = 0;
        for (int id = 0; id < 400_000; id++) {
            // Hubs have no edges, so what is live stays bounded.
            hubs[id % hubs.length] = new Node(id, 0);
            Node node = new Node(id, id % 5000 == 0 ? 6000 : random.nextInt(8));
            for (int index = 0; index < node.edges.length; index++) {
                node.edges[index] = hubs[random.nextInt(Math.min(id + 1, hubs.length))];
            }
            int place = random.nextInt(nodes.length);
            if (nodes[place] != null) sum = sum * 31 + check(nodes[place]);
            nodes[place] = node;
        }
        System.out.println(sum);
    }

    /** A node that was copied twice would be another object than the one that it refers to. */
    static long check(Node node) {
        if (node.self.get() != node || node.hash != System.identityHashCode(node)) {
            throw new AssertionError(node.id);
        }
        long sum = node.id;
        for (Node edge : node.edges) sum += check(edge);
        return sum;
    }
}
