package jdk.fathom;

import java.nio.ByteBuffer;

/** A node of a snippet's tree. {@code eval/snippet/node.rs} writes it, and lists the operations. */
record Node(String operation, String text, long number, Node[] parts) {
    static Node read(ByteBuffer bytes) {
        String operation = readText(bytes);
        String text = readText(bytes);
        long number = bytes.getLong();
        Node[] parts = new Node[bytes.getInt()];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = read(bytes);
        }
        return new Node(operation, text, number, parts);
    }

    private static String readText(ByteBuffer bytes) {
        char[] units = new char[bytes.getInt()];
        for (int i = 0; i < units.length; i++) {
            units[i] = bytes.getChar();
        }
        return new String(units).intern();
    }

    Node part(int index) {
        return parts[index];
    }

    boolean is(String name) {
        return operation.equals(name);
    }

    boolean isAbsent() {
        return is("Absent");
    }

    boolean isType() {
        return operation.endsWith("Type");
    }
}
