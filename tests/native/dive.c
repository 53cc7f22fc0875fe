/* The native half of debug/Dive.java. */

#include <jni.h>

JNIEXPORT jint JNICALL Java_Dive_inC(JNIEnv *env, jobject dive, jint n) {
    jclass class = (*env)->GetObjectClass(env, dive);
    jmethodID callback = (*env)->GetMethodID(env, class, "callback", "(I)I");
    if (callback == NULL) {
        return 0;
    }
    jint result = (*env)->CallIntMethod(env, dive, callback, n);
    return (*env)->ExceptionCheck(env) ? 0 : result + 1;
}
