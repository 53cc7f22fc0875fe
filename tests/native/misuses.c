/* The native half of jni/Misuses.java. */

#include <jni.h>
#include <string.h>
#include <xmmintrin.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define MISUSE(word) if (strcmp(name, #word) == 0)

JNIEXPORT jobject Java_Misuses_commit(JNIEnv *env, jobject self, jstring text) {
    char name[64];
    JNI(GetStringUTFRegion, text, 0, JNI(GetStringLength, text), name);
    jclass class = JNI(GetObjectClass, self), strings = JNI(GetObjectClass, text);
    jfieldID shared = JNI(GetStaticFieldID, class, "shared", "I"), count = JNI(GetFieldID, class, "count", "I");
    jfieldID label = JNI(GetFieldID, class, "label", "Ljava/lang/String;");
    jmethodID number = JNI(GetStaticMethodID, class, "number", "()I");
    jmethodID take = JNI(GetMethodID, class, "take", "([Ljava/lang/CharSequence;)V");
    jintArray ints = JNI(NewIntArray, 2), others = JNI(NewIntArray, 2);
    jint *elements = JNI(GetIntArrayElements, ints, NULL);

    MISUSE(none) {
        JNI(SetObjectField, self, label, text);
        JNI(CallVoidMethod, self, take, JNI(NewObjectArray, 1, strings, text));
        JNI(ExceptionCheck);
        JNI(ReleaseIntArrayElements, ints, elements, JNI_COMMIT);
        JNI(ReleaseIntArrayElements, ints, elements, 0);
        /* The last call need not be checked: Java gets its exception. */
        JNI(CallStaticIntMethod, class, number);
    }

    MISUSE(nullObject) JNI(GetIntField, NULL, count);
    MISUSE(nullName) JNI(GetMethodID, class, NULL, "()V");
    MISUSE(nullBuffer) JNI(GetIntArrayRegion, ints, 0, 1, NULL);
    MISUSE(nullArguments) JNI(CallVoidMethodA, self, take, NULL);
    MISUSE(objectForClass) JNI(GetFieldID, self, "count", "I");
    MISUSE(objectForString) JNI(GetStringLength, self);
    MISUSE(otherArray) JNI(GetFloatArrayElements, ints, NULL);
    MISUSE(noThrowable) JNI(ThrowNew, class, "");
    MISUSE(nullId) JNI(GetIntField, self, NULL);
    MISUSE(madeUpId) JNI(CallVoidMethod, self, (jmethodID)0x1000);
    MISUSE(methodForField) JNI(GetIntField, self, (jfieldID)take);
    MISUSE(staticField) JNI(GetIntField, self, shared);
    MISUSE(instanceField) JNI(GetStaticIntField, class, count);
    MISUSE(fieldType) JNI(SetLongField, self, count, 1);
    MISUSE(fieldOwner) JNI(GetIntField, text, count);
    MISUSE(fieldValue) JNI(SetObjectField, self, label, self);
    MISUSE(staticMethod) JNI(CallIntMethod, self, number);
    MISUSE(methodOwner) JNI(CallStaticIntMethod, strings, number);
    MISUSE(noConstructor) JNI(NewObject, class, take, NULL);
    MISUSE(argumentType) JNI(CallVoidMethod, self, take, ints);
    MISUSE(numberForObject) JNI(CallStaticObjectMethod, class, number);
    MISUSE(overrun) elements[2] = 0, JNI(ReleaseIntArrayElements, ints, elements, 0);
    MISUSE(releaseTwice) for (int i = 0; i < 2; i++) JNI(ReleaseIntArrayElements, ints, elements, 0);
    MISUSE(releaseOther) JNI(ReleaseIntArrayElements, others, elements, 0);
    MISUSE(releaseMode) JNI(ReleaseIntArrayElements, ints, elements, 9);
    MISUSE(releaseSort) JNI(ReleaseStringChars, text, (const jchar *)JNI(GetStringUTFChars, text, NULL));
    MISUSE(useDeleted) JNI(DeleteLocalRef, others), JNI(NewIntArray, 1), JNI(GetArrayLength, others);
    MISUSE(returnType) return self;
    MISUSE(returnDeleted) return JNI(DeleteLocalRef, strings), strings;

    MISUSE(resultType) JNI(CallStaticDoubleMethod, class, number);
    MISUSE(unchecked) JNI(CallStaticIntMethod, class, number), JNI(GetVersion);
    MISUSE(latin1) JNI(NewStringUTF, "caf\xE9");
    MISUSE(descriptor) JNI(FindClass, "LMisuses;");
    MISUSE(popUnpushed) JNI(PopLocalFrame, NULL);
    MISUSE(stayCritical) JNI(GetStringCritical, text, NULL);
    MISUSE(changeMode) _mm_setcsr(_mm_getcsr() | _MM_ROUND_UP);
    return text;
}
