package jdk.fathom;

/** The snippet is not valid Java, or cannot be run here. Its own {@code catch} never takes this. */
final class Refusal extends Error {
    private static final long serialVersionUID = 1;

    Refusal(String message) {
        super(message, null, false, false);
    }
}
