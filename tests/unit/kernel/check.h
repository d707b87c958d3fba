#ifndef TESTS_UNIT_KERNEL_CHECK_H
#define TESTS_UNIT_KERNEL_CHECK_H

#include "base/text.h"

#include <criterion/criterion.h>

#define expect_within(text, part) \
    cr_expect(strstr(text, part), "'%s' is not within '%s'", part, text)

#endif
