/* Uses a jmethodID and a jfieldID after their class has been unloaded. */
#include <jvmti.h>
#include <stdio.h>

static jvmtiEnv *ti;
static jmethodID method;
static jfieldID field;

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    return (*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION_1_2);
}

JNIEXPORT void Java_Stale_remember(JNIEnv *env, jclass self, jclass part) {
    method = (*env)->GetStaticMethodID(env, part, "method", "()I");
    field = (*env)->GetStaticFieldID(env, part, "field", "I");
}

JNIEXPORT jstring Java_Stale_askJvmti(JNIEnv *env, jclass self, jclass other) {
    char text[32];
    jint modifiers;
    snprintf(text, sizeof text, "%d %d", (*ti)->GetMethodModifiers(ti, method, &modifiers),
             (*ti)->GetFieldModifiers(ti, other, field, &modifiers));
    return (*env)->NewStringUTF(env, text);
}

JNIEXPORT void Java_Stale_call(JNIEnv *env, jclass self, jclass other) {
    (*env)->CallStaticIntMethod(env, other, method);
}
