/* The ways in which C code can end the process. */

#include <jni.h>
#include <signal.h>
#include <unistd.h>

JNIEXPORT void JNICALL Java_Endings_leave(JNIEnv *env, jclass class, jint how) {
    switch (how) {
    case 0:
        (*env)->FatalError(env, "given up");
        break;
    case 1:
        *(volatile int *)8 = 0;
        break;
    case 2:
        raise(SIGKILL);
        break;
    default:
        _exit(how);
    }
}
