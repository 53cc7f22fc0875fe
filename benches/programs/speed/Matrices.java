import java.util.Arrays;
import java.util.Random;

/** Multiplies matrices of doubles, by rows and by dot products. */
public class Matrices {
    static double[][] multiply(double[][] a, double[][] b) {
        double[][] product = new double[a.length][b[0].length];
        for (int i = 0; i < a.length; i++) {
            for (int k = 0; k < b.length; k++) {
                for (int j = 0; j < b[k].length; j++) {
                    product[i][j] += a[i][k] * b[k][j];
                }
            }
        }
        return product;
    }

    static double[][] multiplyByTranspose(double[][] a) {
        double[][] product = new double[a.length][a.length];
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < a.length; j++) {
                double sum = 0;
                for (int k = 0; k < a[i].length; k++) {
                    sum += a[i][k] * a[j][k];
                }
                product[i][j] = sum;
            }
        }
        return product;
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        double[][] matrix = new double[80][];
        Arrays.setAll(matrix, row -> random.doubles(matrix.length).toArray());
        Harness.run(() -> Arrays.deepHashCode(multiplyByTranspose(multiply(matrix, matrix))));
    }
}
