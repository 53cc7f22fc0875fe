/* The native half of jni/Loans.java. */

#include <jni.h>
#include <string.h>

JNIEXPORT jint Java_Loans_distinctReferences(JNIEnv *env, jclass class, jobject object) {
    enum { MOST = 1000, HELD = 3 };
    jobject seen[MOST], held[HELD] = {0};
    int count = 0;
    for (int turn = 0; turn < 100000 && count < MOST; turn++) {
        jobject next = (*env)->NewLocalRef(env, object);
        /* A frame in between must neither take the outer frame's slots nor lose them. */
        (*env)->PushLocalFrame(env, 1);
        (*env)->DeleteLocalRef(env, held[turn % HELD]);
        (*env)->NewLocalRef(env, object);
        (*env)->PopLocalFrame(env, NULL);
        held[turn % HELD] = next;
        int index = 0;
        while (index < count && seen[index] != next) index++;
        if (index == count) seen[count++] = next;
    }
    return count;
}

/* Each element is made from the one that has just been written, if the two arrays are one. */
JNIEXPORT void Java_Loans_shiftInPlace(JNIEnv *env, jclass class, jintArray from, jintArray to) {
    jboolean is_copy;
    volatile jint *source = (*env)->GetPrimitiveArrayCritical(env, from, &is_copy);
    volatile jint *target = (*env)->GetPrimitiveArrayCritical(env, to, NULL);
    for (int i = 1; i < 4; i++) target[i] = source[i - 1] + 1;
    (*env)->ReleasePrimitiveArrayCritical(env, from, (void *)source, JNI_ABORT);
    (*env)->ReleasePrimitiveArrayCritical(env, to, (void *)target, 0);
}

JNIEXPORT jboolean Java_Loans_storeAndRelease(JNIEnv *env, jclass class, jintArray array, jint mode, jboolean asks) {
    jboolean is_copy = JNI_FALSE;
    jint *elements = (*env)->GetPrimitiveArrayCritical(env, array, asks ? &is_copy : NULL);
    elements[0] = 1;
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, mode);
    return is_copy;
}

JNIEXPORT void Java_Loans_commitAndGoOn(JNIEnv *env, jclass class, jintArray array) {
    jboolean is_copy;
    jint *elements = (*env)->GetPrimitiveArrayCritical(env, array, &is_copy);
    elements[0] = 1;
    if (is_copy) (*env)->ReleasePrimitiveArrayCritical(env, array, elements, JNI_COMMIT);
    elements[1] = 2;
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT jboolean Java_Loans_readTwice(JNIEnv *env, jclass class, jstring text) {
    jsize length = (*env)->GetStringLength(env, text);
    jboolean is_copy[2];
    const jchar *first = (*env)->GetStringCritical(env, text, &is_copy[0]);
    const jchar *second = (*env)->GetStringCritical(env, text, &is_copy[1]);
    jboolean agree = memcmp(first, second, length * sizeof(jchar)) == 0 && (first == second || is_copy[0] || is_copy[1]);
    (*env)->ReleaseStringCritical(env, text, first);
    (*env)->ReleaseStringCritical(env, text, second);
    return agree;
}
