/* Prints each exception that is thrown in a class whose name starts with the agent's option. */
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

static const char *prefix;

static void on_exception(jvmtiEnv *ti, JNIEnv *env, jthread thread, jmethodID method, jlocation at,
                         jobject exception, jmethodID catcher, jlocation catch_at) {
    jclass owner;
    char *owner_name, *method_name, *exception_name;
    jint depth;
    (*ti)->GetMethodDeclaringClass(ti, method, &owner);
    (*ti)->GetClassSignature(ti, owner, &owner_name, NULL);
    (*ti)->GetMethodName(ti, method, &method_name, NULL, NULL);
    (*ti)->GetClassSignature(ti, (*env)->GetObjectClass(env, exception), &exception_name, NULL);
    (*ti)->GetFrameCount(ti, thread, &depth);
    if (!strncmp(owner_name + 1, prefix, strlen(prefix)))
        fprintf(stderr, "%s in %s at depth %d\n", exception_name, method_name, depth);
    (*ti)->Deallocate(ti, (unsigned char *) owner_name);
    (*ti)->Deallocate(ti, (unsigned char *) method_name);
    (*ti)->Deallocate(ti, (unsigned char *) exception_name);
}

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiEnv *ti;
    jvmtiCapabilities capabilities = {.can_generate_exception_events = 1};
    jvmtiEventCallbacks callbacks = {.Exception = on_exception};
    if (!options) return JNI_EINVAL;
    prefix = strdup(options);
    return (*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION_11)
        || (*ti)->AddCapabilities(ti, &capabilities)
        || (*ti)->SetEventCallbacks(ti, &callbacks, sizeof callbacks)
        || (*ti)->SetEventNotificationMode(ti, JVMTI_ENABLE, JVMTI_EVENT_EXCEPTION, NULL);
}

/* On Fathom the capability can also be added while the program runs. */
JNIEXPORT jint Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    return Agent_OnLoad(vm, options, reserved);
}
