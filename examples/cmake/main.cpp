// A toy C++ engine whose strings are UTF-16.

#include <iostream>
#include <string>

#include <strprof.h>

namespace {

STRPROF_ONLY(strprof_profiler *const profiler = strprof_start("toy-cpp 1.0");)

std::u16string concat(const std::u16string &left, const std::u16string &right)
{
    std::u16string result = left + right;
    STRPROF_RECORD_CONCAT(profiler, left.size(), right.size(), STRPROF_CONCAT_BUFFER);
    STRPROF_RECORD_UTF16(profiler, reinterpret_cast<const uint16_t *>(result.data()), result.size());
    return result;
}

} // namespace

int main()
{
    std::cout << concat(concat(u"Hello", u", "), u"\u4e16\u754c").size() << '\n';
}
