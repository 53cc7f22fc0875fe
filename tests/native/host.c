/* Embeds a JVM, and calls operations/Guest.java. Usage: host LIBJVM OPTION... */

#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static JavaVM *vm;
static sigjmp_buf after_fault;

static void on_fault(int signal) {
    siglongjmp(after_fault, signal);
}

static void on_vm_exit(jint status) {
    printf("the VM exits with %d\n", status);
}

static jint JNICALL enter(JNIEnv *env, jclass guest, jint depth) {
    return (*env)->CallStaticIntMethod(env, guest, (*env)->GetStaticMethodID(env, guest, "enter", "(I)I"), depth);
}

static void call(JNIEnv *env, jclass guest, const char *name) {
    (*env)->CallStaticVoidMethod(env, guest, (*env)->GetStaticMethodID(env, guest, name, "()V"));
}

static void *visit(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, &(JavaVMAttachArgs) {JNI_VERSION_1_8, "visitor", NULL});
    enter(env, (*env)->FindClass(env, "Guest"), 0);
    (*vm)->DetachCurrentThread(vm);
    return unused;
}

static jsize count_vms(void *library, JavaVM **found) {
    jsize count = -1;
    ((__typeof__(JNI_GetCreatedJavaVMs) *) dlsym(library, "JNI_GetCreatedJavaVMs"))(found, 1, &count);
    return count;
}

JNIEXPORT jboolean JNICALL Java_Guest_findsThisVm(JNIEnv *env, jclass guest, jstring path) {
    JavaVM *found = NULL;
    (*env)->GetJavaVM(env, &vm);
    return count_vms(dlopen((*env)->GetStringUTFChars(env, path, NULL), RTLD_NOW), &found) == 1 && found == vm;
}

int main(int argc, char **argv) {
    setbuf(stdout, NULL);
    signal(SIGSEGV, on_fault);
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) {
        puts(dlerror());
        return 1;
    }
    __typeof__(JNI_CreateJavaVM) *create = dlsym(library, "JNI_CreateJavaVM");
    __typeof__(JNI_GetDefaultJavaVMInitArgs) *defaults = dlsym(library, "JNI_GetDefaultJavaVMInitArgs");
    JavaVMOption options[8] = {{"-Xno-such-option"}, {"exit", on_vm_exit}};
    for (int i = 2; i < argc; i++) {
        options[i].optionString = argv[i];
    }
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, argc, options, JNI_TRUE};
    JavaVM *found;
    JNIEnv *env;
    printf("%d VMs, defaults %d\n", count_vms(library, &found), defaults(&(JavaVMInitArgs) {JNI_VERSION_1_8}));
    printf("version 99: %d\n", create(&vm, (void **) &env, &(JavaVMInitArgs) {99}));
    if (create(&vm, (void **) &env, &arguments) != JNI_OK) {
        printf("failed, with %d VMs\n", count_vms(library, &found));
        return 2;
    }
    printf("%d VMs\n", count_vms(library, &found));
    JNIEnv *unused;
    printf("a second: %d\n", create(&found, (void **) &unused, &arguments));

    jclass guest = (*env)->FindClass(env, "Guest");
    (*env)->RegisterNatives(env, guest, &(JNINativeMethod) {"inHost", "(I)I", enter}, 1);
    call(env, guest, "nameVendor");
    printf("%d calls\n", enter(env, guest, 2));
    pthread_t visitor;
    pthread_create(&visitor, NULL, visit, NULL);
    pthread_join(visitor, NULL);
    if (!sigsetjmp(after_fault, 1)) {
        *(volatile int *) options[7].extraInfo = 1;
    }
    puts("the host has handled its own fault");
    call(env, guest, "leaveWorkBehind");
    printf("destroyed: %d\n", (*vm)->DestroyJavaVM(vm));
    printf("%d VMs\n", count_vms(library, &found));
    return 0;
}
