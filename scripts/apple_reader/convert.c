// Reads a property list from standard input with Apple's CoreFoundation, and writes it to standard
// output as CoreFoundation encodes it. Debian's runtime package has no headers, hence the declarations.
#include <stdio.h>
#include <stdlib.h>

typedef const void *Ref;
Ref CFDataCreateMutable(Ref allocator, long capacity);
void CFDataAppendBytes(Ref data, const void *bytes, long length);
const void *CFDataGetBytePtr(Ref data);
long CFDataGetLength(Ref data);
Ref CFPropertyListCreateWithData(Ref allocator, Ref data, unsigned long options, long *format, Ref *error);
Ref CFPropertyListCreateData(Ref allocator, Ref list, long format, unsigned long options, Ref *error);

enum { IMMUTABLE = 0, ALL_MUTABLE = 2, BINARY_FORMAT = 200 };

int main(void) {
    Ref input = CFDataCreateMutable(NULL, 0);
    char piece[1 << 16];
    for (size_t length; (length = fread(piece, 1, sizeof piece, stdin)) > 0;) {
        CFDataAppendBytes(input, piece, length);
    }
    // The reader treats shared objects differently in the two modes, and an app may use either.
    Ref list = CFPropertyListCreateWithData(NULL, input, IMMUTABLE, NULL, NULL)
        ? CFPropertyListCreateWithData(NULL, input, ALL_MUTABLE, NULL, NULL)
        : NULL;
    Ref output = list ? CFPropertyListCreateData(NULL, list, BINARY_FORMAT, 0, NULL) : NULL;
    if (!output) {
        fputs("CoreFoundation refuses this property list\n", stderr);
        return EXIT_FAILURE;
    }
    return fwrite(CFDataGetBytePtr(output), CFDataGetLength(output), 1, stdout) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
