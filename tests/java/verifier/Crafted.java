import java.io.*;
import java.util.HexFormat;

/** Bytecode that no compiler writes, and how each message about it starts. */
public class Crafted extends ClassLoader {
    /** Class Made, with `static int run()`. Constant 4 is Object, 10 its clone and 13 its constructor. */
    static byte[] made(int version, String hex, String stackMap) throws IOException {
        byte[] code = HexFormat.of().parseHex(hex.replace(" ", ""));
        byte[] attributes = HexFormat.of().parseHex(
                stackMap == null ? "0000" : "00010011%08x%s".formatted(stackMap.length() / 2, stackMap));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE);
        out.writeInt(version);
        out.writeShort(18);
        for (String constant : ("Made #070001 java/lang/Object #070003 run ()I Code clone #0c0008000b #0a00040009 "
                + "()Ljava/lang/Object; #0c000e000f #0a0004000c <init> ()V #080001 StackMapTable").split(" ")) {
            if (constant.startsWith("#")) {
                out.write(HexFormat.of().parseHex(constant.substring(1)));
            } else {
                out.write(1);
                out.writeUTF(constant);
            }
        }
        int size = 10 + code.length + attributes.length;
        for (int word : new int[] {0x21, 2, 4, 0, 0, 1, 9, 5, 6, 1, 7, 0, size, 2, 3, 0, code.length}) {
            out.writeShort(word);
        }
        out.write(code);
        out.writeShort(0);
        out.write(attributes);
        out.writeShort(0);
        return bytes.toByteArray();
    }

    static void attempt(String label, String hex) throws Exception {
        attempt(label, hex, null);
    }

    static void attempt(String label, String hex, String stackMap) throws Exception {
        for (int version : new int[] {49, 50, 52}) {
            byte[] bytes = made(version, hex, stackMap);
            Object outcome;
            try {
                outcome = new Crafted().defineClass("Made", bytes, 0, bytes.length).getMethod("run").invoke(null);
            } catch (VerifyError e) {
                String message = e.getMessage();
                outcome = message.substring(0, version >= 50 ? (message + "\n").indexOf('\n') : message.indexOf(") "));
            } catch (ClassFormatError e) {
                outcome = "malformed";
            }
            System.out.println(label + " in " + version + ": " + outcome);
        }
    }

    interface Guarded {
        private int secret() {
            return 1;
        }

        static int call(Object receiver) {
            return ((Guarded) receiver).secret();
        }
    }

    /** Takes the cast out of `Guarded.call`, which still verifies. */
    static void callWithoutCast() throws Exception {
        String name = Guarded.class.getName();
        String hex = HexFormat.of().formatHex(Crafted.class.getResourceAsStream(name + ".class").readAllBytes());
        byte[] bytes = HexFormat.of().parseHex(hex.replaceFirst("2ac0....b9", "2a000000b9"));
        var call = new Crafted().defineClass(name, bytes, 0, bytes.length).getMethod("call", Object.class);
        call.setAccessible(true);
        try {
            System.out.println(call.invoke(null, "text"));
        } catch (java.lang.reflect.InvocationTargetException e) {
            System.out.println(e.getCause());
        }
    }

    public static void main(String[] args) throws Exception {
        attempt("float as int", "0c ac");
        if (args.length > 0) {
            return;
        }
        attempt("underflow", "04 60 ac");
        attempt("overflow", "04 04 04 ac");
        attempt("no result", "b1");
        attempt("wrong result", "01 b0");
        attempt("no end", "04 57");
        attempt("unset local", "1a ac");
        attempt("half a long", "0a 57 ac");
        attempt("overwritten long", "0a 3f 04 3c 1e 88 ac");
        attempt("wrong array", "04 bc08 03 2e ac");
        attempt("no frame", "a70003 04 ac");
        attempt("uninitialised", "bb0004 c10004 ac");
        attempt("constructed", "bb0004 59 b7000d c10004 ac");
        attempt("wrong constructor", "bb0002 b7000d 04 ac");
        attempt("protected", "1210 b6000a 57 04 ac");
        attempt("array clone", "04 bc0a b6000a c10004 ac");
        attempt("subroutine that keeps a local of two types", "01 4b a8000a 08 3b a80005 1a ac 4c a901");
        attempt("nested subroutines", "03 3b a80005 1a ac 4c a80005 a901 4d 840007 a902");
        attempt("ret to an int", "03 3b a900");
        attempt("return address as an object", "a80003 4b 2a be ac");
        attempt("bytes after an empty stack map", "04 ac", "000003");
        attempt("a frame that its stack map does not count", "a70003 04 ac", "000003");
        attempt("bytes after the last frame", "a70003 04 ac", "00010300");
        callWithoutCast();
    }
}
