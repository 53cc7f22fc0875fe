/* Keeps a critical region open until another thread ends it. */
#include <jni.h>
#include <semaphore.h>

static sem_t held, freed;

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved) {
    sem_init(&held, 0, 0);
    sem_init(&freed, 0, 0);
    return JNI_VERSION_1_8;
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) {}
}

JNIEXPORT void JNICALL Java_Anchor_holdThenIncrement(JNIEnv *env, jclass class, jbyteArray array) {
    jsize length = (*env)->GetArrayLength(env, array);
    jbyte *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    sem_post(&held);
    await(&freed);
    for (jsize i = 0; i < length; i++) elements[i]++;
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT void JNICALL Java_Anchor_awaitHold(JNIEnv *env, jclass class) { await(&held); }

JNIEXPORT void JNICALL Java_Anchor_endHold(JNIEnv *env, jclass class) { sem_post(&freed); }
