package jdk.fathom;

import java.util.ArrayList;
import java.util.List;

/** The variables of a snippet, or of one call of a lambda. */
final class Frame {
    final Context context;
    /** Each value has the type of its variable. */
    final Value[] slots;
    /** Whether only types are wanted. Then every branch is taken, nothing runs, and values are placeholders. */
    final boolean isTypeOnly;
    /** The operand of the latest {@code return} or {@code yield}. */
    Value result;
    /** The operands of all those that a search for types has passed. */
    List<Value> results;

    Frame(Context context, Value[] slots, boolean isTypeOnly) {
        this.context = context;
        this.slots = slots;
        this.isTypeOnly = isTypeOnly;
        results = isTypeOnly ? new ArrayList<>() : null;
    }

    Frame copy() {
        return new Frame(context, slots.clone(), isTypeOnly);
    }

    Frame forTypes() {
        return new Frame(context, slots.clone(), true);
    }
}
