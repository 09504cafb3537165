// Programs that link Paddle-Lite statically include this. Skiff needs no registration.
#pragma once
