/* The native half of operations/Shares.java. */

#include <jni.h>

__attribute__((noinline)) static void spin_in_c(int rounds) {
    for (volatile int i = 0; i < rounds; i++) {
    }
}

JNIEXPORT void JNICALL Java_Shares_inC(JNIEnv *env, jclass shares, jint rounds) {
    spin_in_c(rounds);
    (*env)->CallStaticVoidMethod(env, shares, (*env)->GetStaticMethodID(env, shares, "calledFromC", "()V"));
    (*env)->ExceptionCheck(env);
}
