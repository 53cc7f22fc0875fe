/* The native half of debug/Warren.java. */

#include <jni.h>

JNIEXPORT jint JNICALL Java_Warren_inC(JNIEnv *env, jclass warren, jint n) {
    jmethodID callback = (*env)->GetStaticMethodID(env, warren, "callback", "(I)I");
    return callback == NULL ? 0 : (*env)->CallStaticIntMethod(env, warren, callback, n);
}
