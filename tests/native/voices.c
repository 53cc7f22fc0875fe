/* The native half of replay/Voices.java. */

#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>

static void *from_another_thread(void *unused) {
    printf("a thread of C's\n");
    fflush(stdout);
    return unused;
}

JNIEXPORT void JNICALL Java_Voices_inC(JNIEnv *env, jclass voices) {
    printf("before the callback\n");
    fflush(stdout);
    (*env)->CallStaticVoidMethod(env, voices, (*env)->GetStaticMethodID(env, voices, "callback", "()V"));
    pthread_t thread;
    pthread_create(&thread, NULL, from_another_thread, NULL);
    pthread_join(thread, NULL);
    fwprintf(stderr, L"wide, on descriptor %d\n", fileno(stderr));
    FILE *other = tmpfile();
    fputs("in a file\n", other);
    fclose(other);
    printf("left in the buffer\n");
}
