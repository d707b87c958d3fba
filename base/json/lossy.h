/* JSON strings from bytes that need not be UTF-8, such as paths and messages. Any thread. */
#ifndef BASE_JSON_LOSSY_H
#define BASE_JSON_LOSSY_H

#include <jansson.h>

/* Each byte that is no part of a UTF-8 character becomes U+FFFD. NULL if memory runs out. */
json_t *json_lossy_n(const char *text, size_t size);
json_t *json_lossy(const char *text);

/* The same, but such a byte becomes the text \xNN, so that different names stay different. */
json_t *json_escaped(const char *text);

#endif
