"""The bundled linker: a policy that groups reports by place, time and text, and queues few items for each group."""
