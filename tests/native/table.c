/* The native half of jni/Table.java. */

#include <jni.h>
#include <stdio.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)

/* Each primitive type: JNI's name, the C type, its letter in jvalue, its descriptor, a value. */
#define PRIMITIVES(each)                          \
    each(Boolean, jboolean, z, "Z", JNI_TRUE)     \
    each(Byte, jbyte, b, "B", -100)               \
    each(Char, jchar, c, "C", 65000)              \
    each(Short, jshort, s, "S", -30000)           \
    each(Int, jint, i, "I", -2000000000)          \
    each(Long, jlong, j, "J", -(1LL << 45))       \
    each(Float, jfloat, f, "F", -1.25f)           \
    each(Double, jdouble, d, "D", 1e10 + 0.5)

static JavaVM *loaded_by;
static jclass table, base;

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    loaded_by = vm;
    table = JNI(NewGlobalRef, JNI(FindClass, "Table"));
    base = JNI(NewGlobalRef, JNI(FindClass, "Table$Base"));
    return JNI_VERSION_1_8;
}

static void show(JNIEnv *env, jobject object) {
    jmethodID say = JNI(GetStaticMethodID, table, "say", "(Ljava/lang/Object;)V");
    JNI(CallStaticVoidMethod, table, say, object);
}

static void say(JNIEnv *env, const char *format, ...) {
    char line[256];
    va_list list;
    va_start(list, format);
    vsnprintf(line, sizeof line, format, list);
    va_end(list);
    jstring text = JNI(NewStringUTF, line);
    show(env, text);
    JNI(DeleteLocalRef, text);
}

/* Clears the pending exception, and shows its class. */
static void show_thrown(JNIEnv *env) {
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    show(env, thrown ? JNI(GetObjectClass, thrown) : NULL);
}

#define ECHO(type, descriptor) \
    JNIEXPORT type Java_Table_echo__##descriptor(JNIEnv *env, jclass class, type value) { return value; }
ECHO(jboolean, Z) ECHO(jbyte, B) ECHO(jchar, C) ECHO(jshort, S) ECHO(jint, I) ECHO(jlong, J)
ECHO(jfloat, F) ECHO(jdouble, D) ECHO(jobject, Ljava_lang_Object_2)

JNIEXPORT jstring Java_Table_relay(
    JNIEnv *env, jobject self, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f1,
    jdouble d1, jobject l, jfloat f2, jdouble d2, jfloat f3, jdouble d3, jfloat f4, jdouble d4,
    jfloat f5, jdouble d5, jint last) {
    jmethodID list =
        JNI(GetMethodID, table, "list", "(ZBCSIJFDLjava/lang/Object;FDFDFDFDI)Ljava/lang/String;");
    return JNI(CallObjectMethod, self, list, z, b, c, s, i, j, f1, d1, l, f2, d2, f3, d3, f4, d4, f5, d5, last);
}

/* Defines call_NAME, which makes the nine sorts of call and passes each result to `report`. */
#define DEFINE_CALLS(Name, letter, descriptor, report)                                       \
    static void call_##Name(JNIEnv *env, jobject object, jvalue argument, ...) {             \
        jmethodID method = JNI(GetMethodID, base, "call" #Name, descriptor);                 \
        jmethodID statics = JNI(GetStaticMethodID, base, "static" #Name, descriptor);        \
        va_list lists[3];                                                                    \
        for (int i = 0; i < 3; i++) va_start(lists[i], argument);                            \
        report(JNI(Call##Name##Method, object, method, argument.letter));                    \
        report(JNI(Call##Name##MethodV, object, method, lists[0]));                          \
        report(JNI(Call##Name##MethodA, object, method, &argument));                         \
        report(JNI(CallNonvirtual##Name##Method, object, base, method, argument.letter));    \
        report(JNI(CallNonvirtual##Name##MethodV, object, base, method, lists[1]));          \
        report(JNI(CallNonvirtual##Name##MethodA, object, base, method, &argument));         \
        report(JNI(CallStatic##Name##Method, base, statics, argument.letter));               \
        report(JNI(CallStatic##Name##MethodV, base, statics, lists[2]));                     \
        report(JNI(CallStatic##Name##MethodA, base, statics, &argument));                    \
        for (int i = 0; i < 3; i++) va_end(lists[i]);                                        \
    }
#define NUMBER(value) say(env, "%.2f", (double)(value))
#define OBJECT(value) show(env, value)
#define NOTHING(call) call
#define DEFINE_PRIMITIVE_CALLS(Name, type, letter, descriptor, value) \
    DEFINE_CALLS(Name, letter, "(" descriptor ")" descriptor, NUMBER)
PRIMITIVES(DEFINE_PRIMITIVE_CALLS)
DEFINE_CALLS(Object, l, "(Ljava/lang/Object;)Ljava/lang/Object;", OBJECT)
DEFINE_CALLS(Void, i, "(I)V", NOTHING)

static jobject construct(JNIEnv *env, jmethodID constructor, ...) {
    va_list list;
    va_start(list, constructor);
    jobject object = JNI(NewObjectV, base, constructor, list);
    va_end(list);
    return object;
}

JNIEXPORT void Java_Table_calls(JNIEnv *env, jclass class, jobject receiver) {
#define CALL(Name, type, letter, descriptor, value) call_##Name(env, receiver, (jvalue){.letter = value}, value);
    PRIMITIVES(CALL)
    call_Object(env, receiver, (jvalue){.l = class}, class);
    call_Void(env, receiver, (jvalue){.i = 7}, 7);

    jmethodID constructor = JNI(GetMethodID, base, "<init>", "(IFLjava/lang/Object;)V");
    show(env, JNI(NewObject, base, constructor, 1, 1.5f, class));
    show(env, construct(env, constructor, 2, 2.5f, NULL));
    show(env, JNI(NewObjectA, base, constructor, (jvalue[]){{.i = 3}, {.f = 3.5f}, {.l = base}}));
    show(env, JNI(AllocObject, base));
}

JNIEXPORT void Java_Table_fields(JNIEnv *env, jclass class, jobject holder) {
#define FIELD(Name, letter, descriptor, value, report)                         \
    {                                                                          \
        jfieldID field = JNI(GetFieldID, base, #letter, descriptor);           \
        jfieldID shared = JNI(GetStaticFieldID, base, "s" #letter, descriptor); \
        JNI(Set##Name##Field, holder, field, value);                           \
        report(JNI(GetStatic##Name##Field, base, shared));                     \
        JNI(SetStatic##Name##Field, base, shared, value);                      \
        report(JNI(Get##Name##Field, holder, field));                          \
        report(JNI(GetStatic##Name##Field, base, shared));                     \
    }
#define PRIMITIVE_FIELD(Name, type, letter, descriptor, value) FIELD(Name, letter, descriptor, value, NUMBER)
    PRIMITIVES(PRIMITIVE_FIELD)
    FIELD(Object, l, "Ljava/lang/Object;", class, OBJECT)
    show(env, holder);
}

JNIEXPORT void Java_Table_arrays(JNIEnv *env, jclass class) {
#define ARRAY(Name, type, letter, descriptor, value)                       \
    {                                                                      \
        jarray array = JNI(New##Name##Array, 5);                           \
        type region[2] = {value, 0};                                       \
        JNI(Set##Name##ArrayRegion, array, 0, 2, region);                  \
        type *elements = JNI(Get##Name##ArrayElements, array, NULL);       \
        elements[1] = elements[0];                                         \
        JNI(Release##Name##ArrayElements, array, elements, JNI_COMMIT);    \
        elements[2] = value;                                               \
        JNI(Release##Name##ArrayElements, array, elements, JNI_ABORT);     \
        elements = JNI(GetPrimitiveArrayCritical, array, NULL);            \
        elements[4] = elements[1];                                         \
        JNI(ReleasePrimitiveArrayCritical, array, elements, 0);            \
        JNI(Get##Name##ArrayRegion, array, 3, 2, region);                  \
        say(env, "%.2f %.2f", (double)region[0], (double)region[1]);       \
        show(env, array);                                                  \
        JNI(Get##Name##ArrayRegion, array, 4, 2, region);                  \
        show_thrown(env);                                                  \
    }
    PRIMITIVES(ARRAY)

    jobjectArray classes = JNI(NewObjectArray, 3, JNI(GetObjectClass, class), class);
    JNI(SetObjectArrayElement, classes, 1, base);
    show(env, classes);
    show(env, JNI(GetObjectArrayElement, classes, JNI(GetArrayLength, classes) - 2));
    JNI(SetObjectArrayElement, classes, 0, classes);
    show_thrown(env);
    JNI(GetObjectArrayElement, classes, 3);
    show_thrown(env);
    JNI(NewIntArray, -1);
    show_thrown(env);
}

JNIEXPORT void Java_Table_strings(JNIEnv *env, jclass class, jstring text) {
    jsize length = JNI(GetStringLength, text);
    say(env, "%d units, %d bytes", length, JNI(GetStringUTFLength, text));
    const jchar *units = JNI(GetStringChars, text, NULL);
    show(env, JNI(NewString, units + 1, length - 2));
    JNI(ReleaseStringChars, text, units);
    const char *bytes = JNI(GetStringUTFChars, text, NULL);
    say(env, "%s %zu", bytes, strlen(bytes));
    JNI(ReleaseStringUTFChars, text, bytes);
    units = JNI(GetStringCritical, text, NULL);
    jchar third = units[2];
    JNI(ReleaseStringCritical, text, units);

    jchar region[2];
    char utf_region[16] = {0};
    JNI(GetStringRegion, text, 3, 2, region);
    JNI(GetStringUTFRegion, text, 1, 3, utf_region);
    say(env, "%x %x %x %s", third, region[0], region[1], utf_region);
    JNI(GetStringRegion, text, length - 1, 2, region);
    show_thrown(env);
}

JNIEXPORT void Java_Table_references(JNIEnv *env, jclass class, jobject object) {
    jobject global = JNI(NewGlobalRef, object), weak = JNI(NewWeakGlobalRef, object);
    jobject all[] = {object, JNI(NewLocalRef, weak), global, weak};
    for (int i = 0; i < 4; i++) {
        say(env, "%d %d", JNI(GetObjectRefType, all[i]), JNI(IsSameObject, all[i], object));
    }
    say(env, "%d %d", JNI(EnsureLocalCapacity, 1000), JNI(PushLocalFrame, 1000));
    jweak doomed = JNI(NewWeakGlobalRef, JNI(AllocObject, base));
    jstring last = NULL;
    for (int i = 0; i < 900; i++) {
        last = JNI(NewStringUTF, "kept");
    }
    last = JNI(PopLocalFrame, last);

    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    show(env, last);
    say(env, "%d %d", JNI(IsSameObject, doomed, NULL), JNI(IsSameObject, weak, global));
    JNI(DeleteGlobalRef, global);
    JNI(DeleteWeakGlobalRef, weak);
    JNI(DeleteWeakGlobalRef, doomed);
}

JNIEXPORT void Java_Table_exceptions(JNIEnv *env, jclass class) {
    jint status = JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "from C");
    jboolean was_pending = JNI(ExceptionCheck);
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    say(env, "%d %d %d", status, was_pending, JNI(ExceptionCheck));
    JNI(Throw, thrown);
    JNI(ExceptionDescribe);
    show_thrown(env);

    JNI(FindClass, "no/Such");
    show_thrown(env);
    JNI(GetMethodID, base, "staticInt", "(I)I");
    show_thrown(env);
    JNI(GetFieldID, base, "i", "J");
    show_thrown(env);
    JNI(AllocObject, JNI(FindClass, "java/lang/Number"));
    show_thrown(env);
}

JNIEXPORT void Java_Table_classes(JNIEnv *env, jclass class, jobject loader, jbyteArray file, jobject field) {
    JavaVM *vm;
    JNI(GetJavaVM, &vm);
    say(env, "%x %d", JNI(GetVersion), vm == loaded_by);

    jclass derived = JNI(FindClass, "Table$Derived"), runnable = JNI(FindClass, "java/lang/Runnable");
    show(env, JNI(GetSuperclass, derived));
    show(env, JNI(GetSuperclass, runnable));
    show(env, JNI(GetModule, runnable));
    show(env, JNI(FindClass, "[[LTable;"));
    say(env, "%d %d", JNI(IsAssignableFrom, derived, base), JNI(IsAssignableFrom, base, derived));
    say(env, "%d %d", JNI(IsInstanceOf, loader, base), JNI(IsInstanceOf, NULL, base));

    jmethodID method = JNI(GetMethodID, base, "callInt", "(I)I");
    jobject reflected = JNI(ToReflectedMethod, base, method, JNI_FALSE);
    show(env, reflected);
    say(env, "%d", JNI(FromReflectedMethod, reflected) == method);
    show(env, JNI(ToReflectedField, base, JNI(FromReflectedField, field), JNI_FALSE));

    jbyte *bytes = JNI(GetByteArrayElements, file, NULL);
    jsize length = JNI(GetArrayLength, file);
    JNI(DefineClass, NULL, loader, bytes, length / 2);
    show_thrown(env);
    jclass defined = JNI(DefineClass, "Table$Defined", loader, bytes, length);
    show(env, defined);
    say(env, "%d", JNI(IsSameObject, defined, JNI(FindClass, "Table$Defined")));
    JNI(ReleaseByteArrayElements, file, bytes, JNI_ABORT);
}

JNIEXPORT void Java_Table_monitors(JNIEnv *env, jclass class, jobject lock) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds = JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    JNI(MonitorEnter, lock);
    JNI(MonitorEnter, lock);
    for (int i = 0; i < 2; i++) {
        jint status = JNI(MonitorExit, lock);
        say(env, "%d %d", status, JNI(CallStaticBooleanMethod, thread, holds, lock));
    }
    JNI(MonitorExit, lock);
    show_thrown(env);
}

JNIEXPORT jobject Java_Table_buffers(JNIEnv *env, jclass class, jobject direct) {
    static char memory[] = {5, 6};
    char *address = JNI(GetDirectBufferAddress, direct);
    say(env, "%d %ld", address[2], (long)JNI(GetDirectBufferCapacity, direct));
    say(env, "%d %ld", !JNI(GetDirectBufferAddress, class), (long)JNI(GetDirectBufferCapacity, class));
    return JNI(NewDirectByteBuffer, memory, sizeof memory);
}

static jint answer(JNIEnv *env, jclass class) {
    return 42;
}

JNIEXPORT void Java_Table_register(JNIEnv *env, jclass class, jboolean wanted) {
    JNINativeMethod method = {"registered", "()I", answer};
    say(env, "%d", wanted ? JNI(RegisterNatives, class, &method, 1) : JNI(UnregisterNatives, class));
}
