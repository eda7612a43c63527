/* frames.h: from a real frame to a packet of the model. */
#pragma once

#include "wire/render.h"

/* Sets all of the packet but its addresses, from an RDMA frame. */
void packet_of_frame(struct vs_packet *packet, struct vs_extensions *pool, const struct vs_frame *frame);
