import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

/** Backward jumps that javac does not write: by a switch, to a bytecode that does nothing, and by `ret`. */
public class Jumps {
    static final int[] CODE = {
        0x03, 0x3C,                   //  0: iconst_0, istore_1
        0x00,                         //  2: nop
        0xA8, 0, 35,                  //  3: jsr 38
        0x84, 0, -1,                  //  6: iinc 0, -1
        0x1A, 0x9E, 0, 26,            //  9: iload_0, ifle 36
        0x1A, 0x04, 0x7E,             // 13: iload_0, iconst_1, iand
        0xAB, 0, 0, 0,                // 16: lookupswitch
        -1, -1, -1, -13, 0, 0, 0, 1,  //       default: 3
        0, 0, 0, 0, -1, -1, -1, -14,  //       0: 2
        0x1B, 0xAC,                   // 36: iload_1, ireturn
        0x4D, 0x84, 1, 3, 0xA9, 2,    // 38: astore_2, iinc 1, 3, ret 2
    };

    static byte[] classFile() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        shorts(out, 0xCAFE, 0xBABE, 0, 49, 8);
        for (String text : new String[] {"Jumping", "java/lang/Object", "run", "(I)I", "Code"}) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        // The class, with no interface, no field and one method, and then that method.
        shorts(out, 0x21, 6, 7, 0, 0, 1);
        shorts(out, 0x09, 3, 4, 1, 5, 0, CODE.length + 12, 2, 3, 0, CODE.length);
        for (int part : CODE) {
            out.writeByte(part);
        }
        shorts(out, 0, 0, 0);
        return bytes.toByteArray();
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Method run = MethodHandles.lookup().defineClass(classFile()).getMethod("run", int.class);
        for (int n = 1; n < 1_000_000; n *= 3) {
            System.out.println(run.invoke(null, n));
        }
    }
}
