/* dump.h: each device's configuration and counters as its real tools would print them, in a folder of its name. */
#pragma once

#include "sim/sim.h"

/* Makes the folder if it is not there, and says before long work whether it can be written. */
enum vs_status vs_dump_prepare(const char *folder, struct vs_error *err);
/* sim must be running, or have been observed. */
enum vs_status vs_dump(const struct vs_sim *sim, const char *folder, struct vs_error *err);
