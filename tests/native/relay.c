/* The native half of jni/Relay.java. */

#include <jni.h>

static jobject previous_label;

JNIEXPORT jobjectArray JNICALL Java_Relay_inC(
    JNIEnv *env, jclass relay, jstring label, jintArray numbers, jint depth) {
    jobject previous = previous_label;
    previous_label = (*env)->NewGlobalRef(env, label);
    jstring made_in_c = (*env)->NewStringUTF(env, "made in C");
    jint *elements = (*env)->GetIntArrayElements(env, numbers, NULL);

    jmethodID callback = (*env)->GetStaticMethodID(
        env, relay, "callback", "(Ljava/lang/String;I)Ljava/lang/Object;");
    jobject result = (*env)->CallStaticObjectMethod(env, relay, callback, label, depth);
    elements[1] = elements[0] + depth;
    (*env)->ReleaseIntArrayElements(env, numbers, elements, 0);
    if ((*env)->ExceptionCheck(env)) {
        return NULL;
    }

    jobject kept[] = {label, previous, made_in_c, result};
    jclass object = (*env)->FindClass(env, "java/lang/Object");
    jobjectArray array = (*env)->NewObjectArray(env, 4, object, NULL);
    for (jsize i = 0; i < 4; i++) {
        (*env)->SetObjectArrayElement(env, array, i, kept[i]);
    }
    (*env)->DeleteGlobalRef(env, previous);
    return array;
}
