#include "base/words.h"

#include <stdarg.h>

Phrase phrase(const char *format, ...) {
    Phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

const char *article(const char *noun) {
    bool vowel = noun[0] != '\0' && strchr("aeioAEIO", noun[0]);
    return vowel ? "an" : "a";
}

const char *choice_name(const Choice *choices, cl_ulong value) {
    while (choices->name && choices->value != value)
        choices++;
    return choices->name;
}
