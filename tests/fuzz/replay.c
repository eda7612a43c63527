/* Gives a target each file that is named, in place of libFuzzer. */
#include <stdlib.h>

#include "base/file.h"
#include "targets.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct vs_bytes input;
		struct vs_error err;

		puts(argv[i]);
		if (vs_file_read(argv[i], VS_LARGEST_INPUT, VS_NOWHERE, &input, &err) != VS_OK)
			return 2;
		LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.size);
		free(input.data);
	}
	return 0;
}
