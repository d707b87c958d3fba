/* A client's bytes, through the frame reader and every check that the daemon makes. */
#include "proto/request.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct buf in = {0};
    struct error error;
    buf_add(&in, (uint8_t[]){size, size >> 8, 0, 0}, 4);
    buf_add(&in, data, size);
    for (Wire__Frame *frame; frame_take(&in, &arena, &frame, &error) && frame;) {
        if (frame->body_case == WIRE__FRAME__BODY_HELLO)
            hello_check(frame->hello, &error);
        if (frame->body_case == WIRE__FRAME__BODY_PUBLISH)
            product_check(frame->publish->product, &error);
        if (frame->body_case == WIRE__FRAME__BODY_RUN &&
            request_check(frame->run->request, &error)) {
            request_key(frame->run->request);
            context_check(frame->run->context, frame->run->request, &error);
        }
    }
    buf_free(&in);
    arena_free(&arena);
    return 0;
}
