#include "proto/frame.h"
#include "proto/request.h"

#include <criterion/criterion.h>

TestSuite(frame, .timeout = 20);

Test(frame, is_taken_only_once_its_last_byte_has_come)
{
    struct arena arena = {0};
    struct buf whole = {0}, in = {0};
    struct error error;
    Wire__Waiting waiting = WIRE__WAITING__INIT;
    waiting.text = "for Godot";
    cr_assert(frame_pack(&whole, &waiting.base, &error));
    Wire__Frame *frame = NULL;
    for (size_t i = 0; i < whole.size; i++) {
        cr_assert_null(frame);
        buf_add(&in, whole.data + i, 1);
        cr_assert(frame_take(&in, &arena, &frame, &error));
    }
    cr_assert_not_null(frame);
    cr_assert_str_eq(frame_name(frame), "waiting");
    cr_assert_str_eq(frame->waiting->text, "for Godot");
    cr_assert_eq(in.size, 0);
    buf_free(&whole);
    buf_free(&in);
    arena_free(&arena);
}

Test(frame, of_many_empty_messages_cannot_swell_in_memory)
{
    struct arena arena = {0};
    struct buf bytes = {0};
    for (size_t i = 0; i < 2 * MIB; i++)
        buf_add(&bytes, "\x32\x00", 2); /* an empty fact */
    cr_assert_null(message_unpack(&arena, &wire__request__descriptor, bytes_of_buf(&bytes)));
    cr_assert_leq(arena.size, 32 * MIB);
    buf_free(&bytes);
    arena_free(&arena);
}

static struct hex key_of(char *first, char *second, char *variable)
{
    Wire__Command command = WIRE__COMMAND__INIT;
    command.argv = (char *[]){first, second};
    command.n_argv = second ? 2 : 1;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.kind = WIRE__KIND__KIND_MODULE;
    request.commands = (Wire__Command *[]){&command};
    request.n_commands = 1;
    request.environment = &variable;
    request.n_environment = variable != NULL;
    struct digest key = request_key(&request);
    return hex(&key, sizeof key);
}

Test(frame, keys_tell_where_each_field_ends)
{
    struct hex keys[] = {key_of("ab", "c", NULL), key_of("a", "bc", NULL),
                         key_of("abc", NULL, NULL), key_of("ab", NULL, "c")};
    for (size_t i = 0; i < 4; i++)
        for (size_t j = 0; j < i; j++)
            cr_assert_str_neq(keys[i].text, keys[j].text);
}

/* Stored entries are found by it. The value is from Python's hashlib, by docs/protocol.md. */
Test(frame, keys_never_change)
{
    struct hex key = key_of("ab", "c", "X=1");
    cr_assert_str_eq(key.text, "71ab8b56cdeadaaa59fa871ab6890eed2cfba2b1ca3aaa6cdd85354f5b1d8d39");
}
