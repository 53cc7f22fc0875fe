/* The native half of jni/Wrappers.java. */

#include <jni.h>
#include <xmmintrin.h>

JNIEXPORT jdouble Java_Wrappers_spread(JNIEnv *env, jclass class, jbyte a, jfloat b, jchar c, jdouble d, jshort e, jlong f,
                                       jobject g, jint h, jobject i, jboolean j, jfloat k, jdouble l, jfloat m, jdouble n,
                                       jfloat o, jdouble p, jfloat q, jlong r) {
    double all[] = {a, b, c, d, e, f, g != NULL, h, (*env)->IsInstanceOf(env, i, class), j, k, l, m, n, o, p, q, r};
    double sum = 0;
    for (size_t index = 0; index < sizeof all / sizeof *all; index++) sum += (index + 1) * all[index];
    return sum;
}

JNIEXPORT jint Java_Wrappers_asBoolean(JNIEnv *env, jclass class, jint bits) { return bits; }
JNIEXPORT jint Java_Wrappers_asByte(JNIEnv *env, jclass class, jint bits) { return bits; }
JNIEXPORT jint Java_Wrappers_asChar(JNIEnv *env, jclass class, jint bits) { return bits; }
JNIEXPORT jint Java_Wrappers_asShort(JNIEnv *env, jclass class, jint bits) { return bits; }
JNIEXPORT jfloat Java_Wrappers_half(JNIEnv *env, jclass class, jfloat number) { return number / 2; }

JNIEXPORT jobject Java_Wrappers_selfOr(JNIEnv *env, jobject self, jobject other, jboolean chooses_self) {
    return chooses_self ? self : other;
}

JNIEXPORT jboolean Java_Wrappers_hasLocalClass(JNIEnv *env, jclass class) {
    (*env)->PushLocalFrame(env, 1);
    return (*env)->GetObjectRefType(env, class) == JNILocalRefType;
}

JNIEXPORT jstring Java_Wrappers_around(JNIEnv *env, jclass class, jint turn) {
    jstring made = (*env)->NewStringUTF(env, "made");
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "callBack", "(I)V"), turn);
    return made;
}

JNIEXPORT void Java_Wrappers_flushToZero(JNIEnv *env, jclass class) { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }

JNIEXPORT jint Java_Wrappers_version(JNIEnv *env, jclass class) { return 1; }

static jint second_version(JNIEnv *env, jclass class) { return 2; }

JNIEXPORT void Java_Wrappers_rebind(JNIEnv *env, jclass class, jboolean unbinds) {
    JNINativeMethod method = {"version", "()I", second_version};
    if (unbinds) {
        (*env)->UnregisterNatives(env, class);
    } else {
        (*env)->RegisterNatives(env, class, &method, 1);
    }
}

JNIEXPORT void Java_Wrappers_misbehave(JNIEnv *env, jclass class, jint way) {
    if (way == 1) *(volatile int *) NULL = 1;
    /* The caller's frame starts above the saved link and the return address. */
    if (way == 2) ((volatile long *) __builtin_frame_address(0))[2] = 0;
}
