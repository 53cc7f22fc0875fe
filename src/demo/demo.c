/* The native half of Demo.java. It declares the three JNI functions that it uses, by their
 * indices in the JNI specification, so that building Fathom needs no JDK. */

#include <stddef.h>
#include <stdint.h>

typedef void (*JniFunction)(void);
typedef const JniFunction *JNIEnv;

enum { GET_OBJECT_CLASS = 31, GET_METHOD_ID = 33, CALL_INT_METHOD = 49 };

typedef void *(*GetObjectClass)(JNIEnv *env, void *object);
typedef void *(*GetMethodID)(JNIEnv *env, void *class, const char *name, const char *signature);
typedef int32_t (*CallIntMethod)(JNIEnv *env, void *object, void *method, ...);

int32_t Java_Demo_inC(JNIEnv *env, void *demo, int32_t metres) {
    void *class = ((GetObjectClass)(*env)[GET_OBJECT_CLASS])(env, demo);
    void *method = ((GetMethodID)(*env)[GET_METHOD_ID])(env, class, "calledFromC", "(I)I");
    if (method == NULL) {
        return 0; /* NoSuchMethodError is pending. */
    }
    return ((CallIntMethod)(*env)[CALL_INT_METHOD])(env, demo, method, metres);
}
