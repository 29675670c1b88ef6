#pragma once

#error "Tilework does not emulate Ethernet cores or the fabric"
