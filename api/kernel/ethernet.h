#pragma once

#error "Tilework does not emulate Ethernet cores; a worker's kernel reaches other chips through the fabric"
