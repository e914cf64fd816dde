// One bit for each particle, set if it died in this step. All is zero between steps.
#define BLOCK 512u
#define BLOCK_WORDS 16u

struct Block {
    // The dead in this block. The plan turns it into the dead before this block.
    uint dead;
    uint bits[16];
};

layout(std430, binding = 2) restrict buffer Deaths {
    Block blocks[];
};
